// Builds the bundle into the folder that is given. `cargo xtask web` runs this.

import { cp } from "node:fs/promises";
import { build } from "esbuild";

const folder = process.argv[2] ?? "../crates/ui/bundle";

await build({
  entryPoints: [
    { in: "src/main.tsx", out: "app" },
    { in: "src/styles/index.css", out: "app" },
  ],
  outdir: folder,
  bundle: true,
  minify: true,
  target: ["chrome114", "firefox125", "safari17"],
  banner: { js: "// Built from web/. Includes Preact and Preact Signals, under the MIT License: see NOTICE." },
  logLevel: "warning",
});
await cp("public", folder, { recursive: true });
