// Bundles the page into the folder given: node bundle.mjs FOLDER
import { build } from "esbuild";

const shared = { bundle: true, minify: true, outdir: process.argv[2], target: "es2022" };
await build({
  ...shared,
  entryPoints: ["src/main.tsx", "src/worker.ts", "src/style.css", "src/icon.svg"],
  format: "esm",
  splitting: true,
  loader: { ".svg": "copy" },
});
await build({ ...shared, entryPoints: ["src/offline.ts"], format: "iife" });
