// An authorization server on oidc-provider, at 127.0.0.1:PORT. FAULT may be no-s256, wrong-issuer or no-metadata.
// Any name and password sign in. The client "ci" has the secret "field-secret".
import { generateKeyPairSync } from "node:crypto";
import Provider, { errors } from "oidc-provider";

const { PORT, FAULT } = process.env;
const issuer = `http://127.0.0.1:${PORT}`;
const key = generateKeyPairSync("rsa", { modulusLength: 2048 }).privateKey.export({ format: "jwk" });
const enabled = { enabled: true };

const provider = new Provider(issuer, {
  jwks: { keys: [key] },
  scopes: ["openid", "offline_access", "notes"],
  clients: [{ client_id: "ci", client_secret: "field-secret", grant_types: ["client_credentials"], response_types: [], redirect_uris: [] }],
  features: {
    clientCredentials: enabled,
    registration: enabled,
    registrationManagement: enabled,
    resourceIndicators: {
      ...enabled,
      getResourceServerInfo: (_, audience) => ({ audience, scope: "notes", accessTokenFormat: "jwt" }),
    },
  },
  // It would otherwise fetch any URL that a client registers.
  fetch: () => Promise.reject(new errors.InvalidRequest("nothing is fetched")),
});

provider.use(async (context, next) => {
  const isMetadata = context.path.includes("/.well-known/");
  if (isMetadata && FAULT === "no-metadata") return;
  await next();
  // The stock pages import a font from the internet.
  context.set("Content-Security-Policy", "default-src 'none'; style-src 'unsafe-inline'");
  if (!isMetadata || context.status !== 200) return;
  if (FAULT === "no-s256") context.body = { ...context.body, code_challenge_methods_supported: ["plain"] };
  if (FAULT === "wrong-issuer") context.body = { ...context.body, issuer: `${issuer}/other` };
});

provider.listen(Number(PORT), "127.0.0.1");
