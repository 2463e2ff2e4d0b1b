"""The site starts behind a server that knows nothing of it, and after an upgrade."""

import os
import shutil
import socket
import subprocess
import threading
import time
from pathlib import Path

import pytest

from e2e.driver import Surecut
from surecut.cli import app as command
from toolchain import CACHE

# What Debian's nginx.conf says about content, with its paths and its port moved.
NGINX_CONF = """
daemon off; master_process off; pid nginx.pid; error_log stderr;
events {{}}
http {{
    include {root}/etc/nginx/mime.types;
    default_type application/octet-stream;
    sendfile on; gzip on; access_log off;
    client_body_temp_path .; proxy_temp_path .; fastcgi_temp_path .;
    uwsgi_temp_path .; scgi_temp_path .;
    server {{ listen 127.0.0.1:{port}; root {folder}; }}
}}
"""


@pytest.fixture
def nginx(site, tmp_path):
    """The site's address behind the nginx that .ci/run unpacks, or else the system's."""
    roots = [root for root in (CACHE / "nginx", Path("/")) if (root / "usr/sbin/nginx").exists()]
    if not roots:
        pytest.skip("nginx is not installed")
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    settings = NGINX_CONF.format(root=roots[0], port=port, folder=site.parent)
    (tmp_path / "nginx.conf").write_text(settings)
    words = [roots[0] / "usr/sbin/nginx", "-p", tmp_path, "-c", "nginx.conf", "-e", "stderr"]
    with subprocess.Popen(words) as server:
        try:
            while not (tmp_path / "nginx.pid").exists():  # Written once it listens.
                assert server.poll() is None
                time.sleep(0.02)
            yield f"http://127.0.0.1:{port}/{site.name}/"
        finally:
            server.terminate()


def test_stock_nginx(browser, nginx):
    with browser.new_context() as context:
        app = Surecut(context.new_page(), nginx)
        app.open("#sample=digits&risk=0.03")
        assert app.values["answered"] > 0.5
        app.page.wait_for_selector(".chart svg")
        app.page.wait_for_function("() => navigator.serviceWorker.controller")
        assert app.errors == []


def test_app_shows_the_version_installed_whatever_its_date(browser, site, tmp_path, monkeypatch):
    copy = shutil.copytree(site, tmp_path / "site")
    old = next(copy.glob("v-*")).name
    os.utime(copy / "index.html", (1e9, 1e9))  # A browser trusts an old file for long.
    monkeypatch.setattr(command, "SITE", copy)
    with command._server([0]) as server, browser.new_context() as context:
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        app = Surecut(context.new_page(), f"http://127.0.0.1:{server.server_port}/")
        app.open()
        app.page.wait_for_function("() => navigator.serviceWorker.controller")
        app.page.close()
        (copy / old).rename(copy / "v-next")
        for name in ("index.html", "surecut-offline.js"):
            (copy / name).write_text((copy / name).read_text().replace(old, "v-next"))
            os.utime(copy / name, (1e9, 1e9))
        app = Surecut(context.new_page(), app.address)
        app.open()
        assert app.page.get_attribute("script[type=module]", "src") == "v-next/main.js"
        assert not any(old in url for url in app.requests)
        server.shutdown()
