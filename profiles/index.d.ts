/** The built-in profiles as JSON, by name. Each text is behind a function, so that it costs nothing until it is used. */
export const PROFILE_TEXTS: Readonly<Record<string, { main(): string; releases(): string }>>;

/** The profile that is consulted when the user names no target. */
export const DEFAULT_NAME: string;
