#!/usr/bin/env node
// Runs the binary that npm installed for this system, and passes signals and the exit code through.
"use strict";

const { spawn } = require("node:child_process");
const { constants } = require("node:os");

const isWindows = process.platform === "win32";
const binaryPackage = `@mcp-conform/${process.platform}-${process.arch}`;

function giveUp(message) {
  console.error(`mcp-conform: ${message}`);
  process.exit(3); // no verdict; 1 would say that the server failed
}

function findBinary() {
  if (!(binaryPackage in require("../package.json").optionalDependencies)) {
    giveUp(`there is no binary for ${process.platform} on ${process.arch}; build one with Go`);
  }
  try {
    return require.resolve(`${binaryPackage}/bin/mcp-conform${isWindows ? ".exe" : ""}`);
  } catch {
    giveUp(`the package ${binaryPackage}, which holds the binary, is missing; install again on this system, without --omit=optional`);
  }
}

// The launcher outlives these signals, so that the binary can stop the server and write its reports.
// On Windows the console signals both processes, and kill would end the binary at once.
for (const signal of ["SIGINT", "SIGTERM", "SIGHUP", isWindows ? "SIGBREAK" : "SIGQUIT"]) {
  process.on(signal, () => isWindows || child.kill(signal));
}

const child = spawn(findBinary(), process.argv.slice(2), { stdio: "inherit" });
child.on("error", (error) => giveUp(`the binary cannot run: ${error.message}`));
child.on("exit", (code, signal) => {
  // A shell's code for the signal stands in where Node ignores it, as with SIGPIPE.
  process.exitCode = code ?? 128 + constants.signals[signal];
  if (signal) {
    process.removeAllListeners(signal);
    process.kill(process.pid, signal);
  }
});
