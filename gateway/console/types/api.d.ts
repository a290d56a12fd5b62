/** The parts of the API's JSON that the console reads. Their source is common/model/src/api. */
declare namespace Api {
  type Time = string;
  type Scope = "read" | "write" | "admin";
  type Query = Record<string, string | number | boolean | null | undefined>;

  interface List<T> {
    items: T[];
    nextCursor: string | null;
  }

  interface Problem {
    code: string;
    message: string;
  }

  interface Me {
    workspace: string;
    scopes: Scope[];
    operator: boolean;
    baseUrl: string;
    readOnly: boolean;
  }

  interface Rule {
    device?: string;
    country?: string;
    language?: string;
    longUrl?: string;
    split?: { longUrl: string; weight: number }[];
  }

  interface Link {
    shortUrl: string;
    key: string;
    domain: string;
    longUrl: string;
    status: string;
    campaign: string | null;
    ref: string | null;
    title: string | null;
    tags: string[];
    createdAt: Time;
    paused: boolean;
    protected: boolean;
    expiresAt: Time | null;
    notBefore: Time | null;
    maxClicks: number | null;
    clicksLeft: number | null;
    forwardQuery: boolean;
    redirectStatus: number;
    fallbackUrl: string | null;
    rules: Rule[];
    utmSource: string | null;
    utmMedium: string | null;
    utmCampaign: string | null;
    utmTerm: string | null;
    utmContent: string | null;
    clicks?: number;
  }

  interface RowResult {
    row: number;
    status: string;
    longUrl: string | null;
    shortUrl: string | null;
    key: string | null;
    ref: string | null;
    error: Problem | null;
  }

  interface Job {
    id: string;
    status: "queued" | "running" | "completed" | "canceled" | "failed";
    kind: "single" | "create" | "update" | "import" | "deleteCampaign";
    name: string | null;
    total: number;
    created: number;
    existing: number;
    updated: number;
    failed: number;
    canceled: number;
    columns: Record<string, string>;
    createdAt: Time;
    finishedAt: Time | null;
    result?: RowResult;
    callback?: { url: string; state: string; attempts: number; lastError: string | null };
  }

  interface Preview {
    header: string[];
    rows: string[][];
    fields: Record<string, number>;
    problem: Problem | null;
  }

  interface Point {
    time: Time;
    clicks: number;
    botClicks: number;
  }

  interface Share {
    name: string;
    clicks: number;
  }

  interface Stats {
    clicks: number;
    botClicks: number;
    links?: number;
    clickedLinks?: number;
    clickRate?: number;
    firstClickAt: Time | null;
    lastClickAt: Time | null;
    from: Time;
    interval: "hour" | "day";
    timeZone: string;
    series: Point[];
    countries: Share[];
    referrers: Share[];
    devices: Share[];
    browsers: Share[];
    operatingSystems: Share[];
  }

  interface Campaign {
    name: string;
    createdAt: Time;
    paused: boolean;
    deleting: boolean;
    expiresAt: Time | null;
    links: number;
    clickedLinks: number;
    clicks: number;
  }

  interface ApiKey {
    id: string;
    name: string;
    scopes: Scope[];
    createdAt: Time;
    expiresAt: Time | null;
    requestsPerSecond: number;
    linksPerDay: number | null;
    key?: string;
  }

  interface Domain {
    name: string;
    workspace: string;
    default: boolean;
    rootUrl: string | null;
  }

  interface Endpoint {
    id: string;
    url: string;
    events: string[];
    disabled: boolean;
    secret: string;
    createdAt: Time;
  }

  interface Attempt {
    at: Time;
    status: number | null;
    error: string | null;
  }

  interface Delivery {
    id: string;
    job: string;
    endpoint: string | null;
    url: string;
    event: string;
    state: "pending" | "delivered" | "failed";
    createdAt: Time;
    nextAttemptAt: Time | null;
    attempts: Attempt[];
  }
}
