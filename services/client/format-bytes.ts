/** For the CLI and the dashboard, which show the same tables. */
export function formatBytes(bytes: number): string {
  const power = Math.min(4, Math.floor(Math.log10(Math.max(1, bytes)) / 3));
  const amount = (bytes / 1000 ** power).toLocaleString(undefined, { maximumSignificantDigits: 3 });
  return `${amount} ${['B', 'kB', 'MB', 'GB', 'TB'][power]}`;
}
