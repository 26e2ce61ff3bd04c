import { fileURLToPath } from "node:url";
import { defineConfig } from "vite";

export default defineConfig({
  logLevel: "warn",
  // A proxy may serve the console under any path.
  base: "./",
  resolve: { alias: { "watchbill/sdk": fileURLToPath(new URL("../src/sdk/index.ts", import.meta.url)) } },
  build: {
    outDir: "../dist/console",
    emptyOutDir: true,
    // The policy allows no data: URL.
    assetsInlineLimit: 0,
    cssTarget: ["chrome123", "firefox120", "safari17.5"],
    reportCompressedSize: false,
    license: { fileName: "licenses.md" },
    rolldownOptions: { checks: { moduleLevelDirective: false, pluginTimings: false } },
  },
  server: { proxy: { "^/(v1|api)/": { target: process.env.WATCHBILL_URL ?? "http://127.0.0.1:7420" } } },
});
