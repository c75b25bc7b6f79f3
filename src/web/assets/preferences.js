// Runs before the first paint, so that the page never flashes in the other theme.
{
  const theme = document.cookie.match(/(?:^|; )longhouse_theme=(light|dark)/)?.[1];
  if (theme) document.documentElement.dataset.theme = theme;
  const zone = Intl.DateTimeFormat().resolvedOptions().timeZone;
  document.cookie = `longhouse_tz=${zone}; Path=/; Max-Age=31536000; SameSite=Lax`;
}
