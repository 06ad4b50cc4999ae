// Checks deliveries with the reference library of Standard Webhooks, and prints a verdict for each.
// Its arguments are the secret and a JSON file of requests.

import { readFileSync } from "node:fs";
import { createRequire } from "node:module";

const { Webhook } = createRequire(`${process.env.TEST_TOOLS}/node/`)("standardwebhooks");
const [secret, file] = process.argv.slice(2);

for (const { body, headers } of JSON.parse(readFileSync(file, "utf8"))) {
  try {
    console.log(new Webhook(secret).verify(body, headers).type);
  } catch (error) {
    console.log(error.message);
  }
}
