// Another web server of the test's own, on loopback.

import { once } from "node:events";
import { createServer } from "node:http";

/** It answers nothing until the test listens to its `request` event. */
export async function startNeighbour(t, host = "127.0.0.1") {
  const http = createServer();
  await once(http.listen(0, host), "listening");
  t.after(() => http.close().closeAllConnections());
  return { http, url: `http://${host}:${http.address().port}` };
}
