// People for the tests, who get in the way that real ones do: by an invitation.

export const PASSWORD = "correct horse battery";

export const tokenOf = ({ url }) => url.split("/").at(-1);

/** `offer` has a role and a workspace, or `operator`. A second call gives the same person another role. */
export async function addPerson(server, email, offer = {}) {
  const invitation = await server.api("POST", "/invitations", { email, ...offer });
  await server.api("POST", "/invitations/accept", { token: tokenOf(invitation), password: PASSWORD });
}

export async function addWorkspaces(server, ...names) {
  for (const name of names) await server.api("POST", "/workspaces", { name });
}

/** Everyone on the server, as `{"ann@example.com": ["operator", "sales:read"]}`. */
export async function rightsOn(server) {
  const { items } = await server.api("GET", "/users?all=true");
  const rightsOf = ({ operator, roles }) => [
    ...(operator ? ["operator"] : []),
    ...Object.entries(roles).map((role) => role.join(":")),
  ];
  return Object.fromEntries(items.map((user) => [user.email, rightsOf(user)]));
}
