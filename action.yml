name: onnx-fn check
description: Check that ONNX models are valid, within an opset, and supported by the runtimes that you ship on
branding:
  icon: check-circle
  color: blue

inputs:
  models:
    description: Model files, folders and patterns such as models/**/*.onnx, one a line
    default: .
  opset:
    description: The highest opset allowed, or a range such as 13..17
    default: ""
  targets:
    description: Runtimes or profile files, one a line
    default: ""
  strict:
    description: Set to true to fail on warnings too, such as a fallback to the CPU
    default: "false"
  format:
    description: One of github, text, json, sarif and junit
    default: github
  output:
    description: A file for the report, which otherwise goes to the log. Its folder is created
    default: ""

runs:
  using: composite
  steps:
    - name: Build onnx-fn
      shell: bash
      working-directory: ${{ github.action_path }}
      run: npm ci --include=dev --no-audit --no-fund
    - name: Check the models
      shell: bash
      # The inputs travel as variables, so that no file name can become shell code.
      env:
        MODELS: ${{ inputs.models }}
        OPSET: ${{ inputs.opset }}
        TARGETS: ${{ inputs.targets }}
        STRICT: ${{ inputs.strict }}
        FORMAT: ${{ inputs.format }}
        OUTPUT: ${{ inputs.output }}
      run: |
        words=(check --format "$FORMAT")
        if [ -n "$OPSET" ]; then words+=(--opset "$OPSET"); fi
        case "$STRICT" in
          [Tt][Rr][Uu][Ee]) words+=(--strict) ;;
          [Ff][Aa][Ll][Ss][Ee] | "") ;;
          *) echo "::error::The input strict must be true or false."; exit 2 ;;
        esac
        while read -r target; do
          if [ -n "$target" ]; then words+=(--target "$target"); fi
        done <<< "$TARGETS"
        words+=(--)
        while read -r model; do
          if [ -n "$model" ]; then words+=("$model"); fi
        done <<< "$MODELS"
        if [ -n "$OUTPUT" ]; then
          mkdir -p -- "$(dirname -- "$OUTPUT")"
          exec > "$OUTPUT"
        fi
        node "$GITHUB_ACTION_PATH/bin/onnx-fn.js" "${words[@]}"
