// For all TypeScript in the repository: scripts/lint-ts runs it from the top folder.
import js from "@eslint/js";
import { defineConfig } from "eslint/config";
import typescript from "typescript-eslint";

export default defineConfig(
  js.configs.recommended,
  typescript.configs.strict,
  typescript.configs.stylistic,
  { rules: { eqeqeq: "error", "max-lines": ["error", 400] } },
  // Tests read whatever JSON the server sent, and assert its shape themselves.
  { files: ["tests/**"], rules: { "@typescript-eslint/no-explicit-any": "off" } },
);
