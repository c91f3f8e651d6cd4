import type { UsageView } from '../../extension/modules/chat/backend';

const compact = new Intl.NumberFormat('en', { notation: 'compact', maximumFractionDigits: 1 });

/** An ISO time as the local date and minute. */
export function localTime(iso: string): string {
  const time = new Date(iso);
  return new Date(time.getTime() - time.getTimezoneOffset() * 60_000).toISOString().slice(0, 16).replace('T', ' ');
}

/** "8s", "3m 20s", "2h 5m". */
export function durationInWords(ms: number): string {
  const seconds = Math.max(0, Math.round(ms / 1000));
  const minutes = Math.floor(seconds / 60);
  if (minutes === 0) return `${seconds}s`;
  return minutes < 60 ? `${minutes}m ${seconds % 60}s` : `${Math.floor(minutes / 60)}h ${minutes % 60}m`;
}

/** "950 tokens", "12.3K tokens": in and out together. */
export function tokensInWords({ inputTokens, outputTokens }: UsageView): string {
  return `${compact.format(inputTokens + outputTokens)} tokens`;
}
