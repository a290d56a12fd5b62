// A real OpenID Connect provider, with a page of its own: those of the package load a font from the internet.

import { generateKeyPairSync, randomBytes } from "node:crypto";
import Provider from "oidc-provider";
import { startNeighbour } from "./neighbour.js";

/** To a browser it is another site than 127.0.0.1, so cookies go by the rules that a real provider meets. */
const HOST = "127.0.0.2";
const CLIENT_ID = "linkmill";
const SECONDS = 600;
const PAGE = `<!doctype html><link rel="icon" href="data:,"><h1>The provider</h1>
<form><label>Account <input name="account"></label><button>Continue</button><button name="cancel">Cancel</button></form>`;

function settings(redirectUri, secret, unverified) {
  const { privateKey } = generateKeyPairSync("rsa", { modulusLength: 2048 });
  const claimsOf = (email) => ({ sub: email, email, email_verified: !unverified.includes(email) });
  const expiring = ["AccessToken", "Grant", "IdToken", "Interaction", "Session"];
  return {
    clients: [{ client_id: CLIENT_ID, client_secret: secret, redirect_uris: [redirectUri] }],
    pkce: { required: () => true },
    claims: { openid: ["sub"], email: ["email", "email_verified"] },
    findAccount: (_context, accountId) => ({ accountId, claims: () => claimsOf(accountId) }),
    features: { devInteractions: { enabled: false } },
    renderError: (context, error) => void (context.body = error),
    jwks: { keys: [privateKey.export({ format: "jwk" })] },
    cookies: { keys: [randomBytes(24).toString("hex")] },
    ttl: Object.fromEntries(expiring.map((kind) => [kind, SECONDS])),
  };
}

/** Takes anyone's word for who they are. */
async function interact(provider, request, response) {
  const answers = new URL(request.url, provider.issuer).searchParams;
  const finish = (result) => provider.interactionFinished(request, response, result);
  if (answers.has("cancel")) return finish({ error: "access_denied" });
  const accountId = answers.get("account");
  if (!accountId) return response.writeHead(200, { "content-type": "text/html" }).end(PAGE);
  const grant = new provider.Grant({ accountId, clientId: CLIENT_ID });
  grant.addOIDCScope("openid email");
  return finish({ login: { accountId }, consent: { grantId: await grant.save() } });
}

/** Starts one, and starts the server again to use it. Gives its origin. */
export async function startProvider(t, server, { unverified = [] } = {}) {
  const { http, url } = await startNeighbour(t, HOST);
  const secret = randomBytes(24).toString("hex");
  const provider = new Provider(
    url,
    settings(`${server.url}/api/v1/session/oidc/callback`, secret, unverified),
  );
  const serve = provider.callback();
  http.on("request", (request, response) =>
    request.url.startsWith("/interaction/")
      ? interact(provider, request, response)
      : serve(request, response),
  );
  await server.start({
    LINKMILL_OIDC_ISSUER: url,
    LINKMILL_OIDC_CLIENT_ID: CLIENT_ID,
    LINKMILL_OIDC_CLIENT_SECRET: secret,
  });
  return url;
}
