from surecut.cli import main

main(prog_name="surecut")
