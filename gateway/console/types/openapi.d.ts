/** The parts of OpenAPI 3.1 that the reference page shows. */
declare namespace OpenApi {
  interface Schema {
    $ref?: string;
    type?: string | string[];
    format?: string;
    description?: string;
    enum?: unknown[];
    minimum?: number;
    maximum?: number;
    pattern?: string;
    example?: unknown;
    examples?: unknown[];
    items?: Schema;
    properties?: Record<string, Schema>;
    additionalProperties?: Schema | boolean;
    required?: string[];
    allOf?: Schema[];
    oneOf?: Schema[];
    anyOf?: Schema[];
  }

  interface Media {
    schema?: Schema;
    example?: unknown;
    examples?: Record<string, { value?: unknown }>;
  }

  interface Parameter {
    name: string;
    in: string;
    description?: string;
    required?: boolean;
    schema?: Schema;
    example?: unknown;
  }

  /** A request's body, or a response. */
  interface Body {
    $ref?: string;
    description?: string;
    content?: Record<string, Media>;
    headers?: Record<string, { description?: string; schema?: Schema }>;
  }

  interface Operation {
    summary?: string;
    description?: string;
    tags?: string[];
    parameters?: Parameter[];
    requestBody?: Body;
    responses?: Record<string, Body>;
    security?: Record<string, string[]>[];
  }

  type Paths = Record<string, Record<string, Operation>>;

  interface Document {
    info: { title: string; version: string; description?: string };
    tags?: { name: string; description?: string }[];
    paths: Paths;
    webhooks?: Paths;
    security?: Record<string, string[]>[];
    components?: { schemas?: Record<string, Schema>; responses?: Record<string, Body> };
  }
}
