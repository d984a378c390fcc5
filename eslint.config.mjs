import js from "@eslint/js";
import globals from "globals";

export default [
  { ignores: ["build/", "tmprof-report/"] },
  js.configs.recommended,
  {
    files: ["reports/**/*.js"],
    languageOptions: { sourceType: "script", globals: globals.browser },
    rules: {
      eqeqeq: "error",
      "no-eval": "error",
      "no-var": "error",
      "prefer-const": "error",
      "no-restricted-properties": [
        "error",
        ...["innerHTML", "outerHTML", "insertAdjacentHTML"].map((property) => ({
          property,
          message: "Names come from the input: set textContent.",
        })),
      ],
    },
  },
  // Tests also hold functions that run in the browser.
  { files: ["tests/**/*.mjs"], languageOptions: { globals: { ...globals.node, ...globals.browser } } },
];
