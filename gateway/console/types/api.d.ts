/** Short names for the API's types. `scripts/console lint` generates their source from the OpenAPI file. */
declare namespace Api {
  type Schemas = import("./api.generated.js").components["schemas"];

  type ApiKey = Schemas["ApiKey"];
  type Attempt = Schemas["Attempt"];
  type AuditAction = Schemas["AuditAction"];
  type AuditEntry = Schemas["AuditEntry"];
  type BlockedHost = Schemas["BlockedHost"];
  type Campaign = Schemas["Campaign"];
  type Click = Schemas["Click"];
  type Conversion = Schemas["Conversion"];
  type DeadLetter = Schemas["DeadLetterView"];
  type Delivery = Schemas["Delivery"];
  type Domain = Schemas["Domain"];
  type Endpoint = Schemas["Endpoint"];
  type EventType = Schemas["EventType"];
  type Invitation = Schemas["Invitation"];
  type Job = Schemas["Job"];
  type Link = Schemas["Link"];
  type Me = Schemas["Me"];
  type MessageFields = Schemas["MessageFields"];
  type Preview = Schemas["Preview"];
  type PreviewLink = Schemas["PreviewLink"];
  type PreviewRow = Schemas["PreviewRow"];
  /** The console has two codes of its own, for a request that got no answer from linkmill. */
  type Problem = Omit<Schemas["Problem"], "code"> & { code: Code | "unreachable" | "unknown" };
  type ProblemDetails = Schemas["ProblemDetails"];
  type Recipient = Schemas["Recipient"];
  type Replayed = Schemas["Replayed"];
  type Report = Schemas["Report"];
  type ReportItem = Schemas["ReportItem"];
  type RowResult = Schemas["RowResult"];
  type Rule = Schemas["RuleFields"];
  type Scope = Schemas["Access"];
  type Share = Schemas["Share"];
  type SignInMethods = Schemas["SignInMethods"];
  type Stats = Schemas["Stats"];
  type Time = Schemas["Time"];
  type User = Schemas["User"];
  type Warning = Schemas["Warning"];
  type Workspace = Schemas["Workspace"];

  type Code = ProblemDetails["code"];
  type List<T> = Omit<Schemas["List_Link"], "items"> & { items: T[] };
  type Query = Record<string, string | string[] | number | boolean | null | undefined>;
}
