// A server on the TypeScript SDK v2 at 127.0.0.1:PORT, which takes the tokens of ISSUER. FAULT may be no-signature or no-audience.
import { createServer } from "node:http";
import { localhostOriginValidation, toNodeHandler } from "@modelcontextprotocol/node";
import * as sdk from "@modelcontextprotocol/server";
import { createRemoteJWKSet, decodeJwt, jwtVerify } from "jose";
import { z } from "zod";

const { PORT, ISSUER, FAULT } = process.env;
const resource = new URL(`http://127.0.0.1:${PORT}/mcp`);
const keys = createRemoteJWKSet(new URL(`${ISSUER}/jwks`));

async function verifyAccessToken(token) {
  try {
    const claims = FAULT === "no-signature" ? decodeJwt(token) : (await jwtVerify(token, keys, { issuer: ISSUER })).payload;
    return { token, clientId: claims.client_id, scopes: claims.scope?.split(" ") ?? [], expiresAt: claims.exp, resource: new URL(claims.aud) };
  } catch {
    throw new sdk.OAuthError(sdk.OAuthErrorCode.InvalidToken, "The token is not valid");
  }
}

const authenticate = sdk.requireBearerAuth({
  verifier: { verifyAccessToken },
  requiredScopes: ["notes"],
  resourceMetadataUrl: sdk.getOAuthProtectedResourceMetadataUrl(resource),
  expectedResource: FAULT === "no-audience" ? undefined : resource,
});

const mcp = sdk.createMcpHandler(() => {
  const server = new sdk.McpServer({ name: "typescript-v2-protected", version: "1.0.0" });
  server.registerTool("count", { inputSchema: z.object({}), annotations: { readOnlyHint: true } }, () => ({ content: [{ type: "text", text: "0" }] }));
  return server;
});

const handle = toNodeHandler({
  async fetch(request) {
    const { pathname } = new URL(request.url);
    if (pathname.startsWith("/.well-known/oauth-protected-resource")) {
      const metadata = sdk.oauthMetadataResponse(request, { resourceServerUrl: resource, oauthMetadata: { issuer: ISSUER }, scopesSupported: ["notes"] });
      if (metadata) return metadata;
    }
    if (pathname !== resource.pathname) return new Response(null, { status: 404 });
    const authInfo = await authenticate(request);
    return authInfo instanceof Response ? authInfo : mcp.fetch(request, { authInfo });
  },
});

const isLocal = localhostOriginValidation();
createServer((request, response) => isLocal(request, response) && handle(request, response)).listen(Number(PORT), "127.0.0.1");
