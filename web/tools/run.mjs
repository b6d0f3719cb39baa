// Runs one of the TypeScript tools in this folder, which Node 20 cannot do by itself.

import { resolve } from "node:path";
import { build } from "esbuild";

const [name] = process.argv.splice(2, 1);
const outfile = resolve(`node_modules/.cache/${name}.mjs`);
await build({
  entryPoints: [`tools/${name}.ts`],
  outfile,
  bundle: true,
  format: "esm",
  packages: "external",
  platform: "node",
});
await import(outfile);
