// Bundles the page into the folder given: node bundle.mjs FOLDER
import { build } from "esbuild";

const shared = { bundle: true, minify: true, outdir: process.argv[2], target: "es2022" };
await build({
  ...shared,
  entryPoints: ["src/main.tsx", "src/style.css", "src/icon.svg"],
  format: "esm",
  splitting: true,
  loader: { ".svg": "copy" },
});
// One script that imports nothing, since the page starts it from a blob.
await build({
  ...shared,
  entryPoints: ["src/worker.ts"],
  format: "esm",
  external: ["node:*", "ws"],
  logOverride: { "direct-eval": "silent" },
});
await build({ ...shared, entryPoints: ["src/offline.ts"], format: "iife" });
