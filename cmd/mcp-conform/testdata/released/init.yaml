# Settings for "mcp-conform run". Each key is the flag of the same name, and flags win.
# Paths are relative to this file. ${NAME} takes a value from the environment: keep secrets there, under names such as API_TOKEN.
# To use a setting, remove the "# " before it.

## THE SERVER

## The command of a stdio server: a list of words, or one line.
command: [mcp-conform, specimen]

## The URL of an HTTP server.
# url: http://localhost:3000/mcp

## Set a variable in the server's environment.
# env:
#   LOG_LEVEL: error

## Run the server in this folder.
# cwd: .

## Launch the URL's server with this shell command, and stop it afterwards.
# start: npm start

## Judge the servers in a client's file, such as .mcp.json.
# servers: .mcp.json

## Judge only this one of those servers.
# server: [notes]

## CREDENTIALS

## Send this header with each request.
# header:
#   Authorization: Bearer ${MCP_TOKEN}

## Also trust the authorities in this PEM file.
# ca-cert: ca.pem

## Present the certificate in this PEM file.
# client-cert: client.pem

## The certificate's key, if it is in a file of its own.
# client-key: client.key

## Do not verify TLS certificates.
# insecure: false

## Get a token here, with OAuth client credentials.
# oauth-token-url: https://auth.example.com/token

## The OAuth client's id.
# oauth-client-id: ci

## The OAuth client's secret (default: $MCP_CONFORM_OAUTH_CLIENT_SECRET).
# oauth-client-secret: ${CLIENT_SECRET}

## The scopes to ask for.
# oauth-scope: [read]

## Add a parameter to the token request, such as audience.
# oauth-param:
#   audience: notes

## WHAT IS JUDGED

## The revisions to judge, or all (default: the server's newest of each era).
# revision: all

## Judge only these ids, areas or globs.
# only: [lifecycle, jsonrpc]

## Leave out these ids, areas or globs.
# skip: [compat]

## How many listed resources, templates and prompts to try; 0 for none (default: 5).
# sample: 5

## The tools that may be called: none, read-only or all (default: none).
# call-tools: none

## Call this tool, with made-up arguments or this JSON object.
# call:
#   search: {query: test}

## Never call the tools that match, whatever else allows it.
# never-call: ["delete*"]

## Also run these scripted scenarios.
# scenario: [scenarios]

## Also validate every message against this draft's schema.json.
# schema: schema.json

## THE VERDICT

## What fails the run: must, should, advice, or ids, areas and globs (default: must).
# fail-on: must

## Fail where these ids, areas or globs are skipped or untested.
# require: [lifecycle/unknown-version]

## Excuse the known failures in this file.
# baseline: mcp-conform-baseline.yaml

## Write this run's failures to the baseline.
# update-baseline: false

## OUTPUT

## Standard output's format: text, json, junit, sarif, markdown, html, badge or github (default: text).
# format: text

## Also write a report in this format to this file.
# report:
#   junit: mcp-conform.xml
#   html: mcp-conform.html

## Save all transcripts as JSON Lines.
# trace: trace.jsonl

## List every result, not only the findings.
# verbose: false

## LIMITS

## How long one answer may take (default: 10s).
# timeout: 10s

## How long the first answer of each launch may take (default: 30s).
# startup-timeout: 30s

## How long the whole run may take (default: 10m).
# deadline: 10m

## Connections at once (default: up to 24, by target).
# jobs: 4

## The largest message to read (default: 40MiB).
# max-message-size: 40MiB

## The most pages of one list to read (default: 10000).
# max-pages: 10000
