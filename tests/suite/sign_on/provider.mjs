// A real OpenID provider, with its built-in login page, which takes any password.
// Its one argument is a JSON file of settings, which is read again for each request.

import { generateKeyPairSync } from "node:crypto";
import { readFileSync } from "node:fs";
import { createServer } from "node:http";

const { default: Provider } = await import(
  `${process.env.TEST_TOOLS}/node/node_modules/oidc-provider/lib/index.js`
);

const settings = () => JSON.parse(readFileSync(process.argv[2], "utf8"));

function newProvider() {
  const { issuer, callback } = settings();
  const { privateKey } = generateKeyPairSync("rsa", { modulusLength: 2048 });
  return new Provider(issuer, {
    clients: [{ client_id: "snowlink", client_secret: "secret", redirect_uris: [callback] }],
    jwks: { keys: [privateKey.export({ format: "jwk" })] },
    cookies: { keys: ["cookies"] },
    pkce: { required: () => true },
    claims: { profile: ["preferred_username"], email: ["email"], groups: ["groups"] },
    findAccount: (_context, sub) => ({
      accountId: sub,
      claims: () => ({ sub, ...settings().people[sub] }),
    }),
    // Nobody is asked for consent, as with a company's own applications.
    async loadExistingGrant({ oidc }) {
      const grant = new oidc.provider.Grant({
        clientId: oidc.client.clientId,
        accountId: oidc.session.accountId,
      });
      grant.addOIDCScope(oidc.params.scope);
      await grant.save();
      return grant;
    },
  }).callback();
}

// They differ only in their signing key.
const providers = [newProvider(), newProvider()];
const { hostname, port } = new URL(settings().issuer);
createServer((request, response) => providers[settings().key](request, response)).listen(
  port,
  hostname,
);
