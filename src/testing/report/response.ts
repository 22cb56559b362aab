/** What supertest, Fastify's `inject` and `fetch` give has these among much else. */
interface HttpResponse {
  readonly status?: unknown;
  readonly statusCode?: unknown;
  readonly headers?: unknown;
  readonly text?: unknown;
  readonly body?: unknown;
  readonly bodyUsed?: boolean;
  clone?(): { text(): Promise<string> };
}

/** Gives nothing for a value that is no HTTP response. */
export function statusOf(value: unknown): number | undefined {
  const { status, statusCode = status, headers }: HttpResponse = Object(value);
  return typeof statusCode === 'number' && typeof headers === 'object' ? statusCode : undefined;
}

/** An HTTP response as its status and body, since the rest tells of sockets and times. Other values stay as they are. */
export async function essenceOf(value: unknown): Promise<unknown> {
  const status = statusOf(value);
  if (status === undefined) return value;
  const response = value as HttpResponse;
  if (response.clone !== undefined)
    return { status, body: response.bodyUsed ? undefined : await response.clone().text() };
  return { status, body: response.text ?? response.body };
}
