# A runtime that lacks Gelu, for the --runner jobs: sh bench/runner.sh MODEL INPUTS OUTPUTS
# In a model's file, these bytes are a node's operator.
if grep -qaF "$(printf '\042\004Gelu')" "$1"; then
  echo "unsupported layer" >&2
  exit 1
fi
exec node bin/onnx-fn.js run "$1" --inputs "$2" --outputs "$3"
