#!/usr/bin/env node
require("./load-bundle.js").loadBundle().main(process.argv.slice(2));
