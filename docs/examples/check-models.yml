name: Models

on: [pull_request]

permissions:
  contents: read

jobs:
  check:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
        with:
          lfs: true
      - uses: actions/setup-node@v4
        with:
          node-version: 22
      - uses: OWNER/onnx-fn@main
        with:
          models: models
          opset: 13..17
          targets: |
            onnxruntime@1.17
            tensorrt-8.6
