// Following the campaign: by a stream where one gets through, and otherwise by asking.

const POLL_MS = 2500;
/** The server sends a pulse when a stream opens, and every 15 seconds. */
const SILENCE_MS = 20_000;

/** The markup that each region last came with, so that an unchanged one is left alone. @type {Map<string, string>} */
const served = new Map();
let refreshing = Promise.resolve();
let isRefreshWaiting = false;
/** The last refresh failed, so the page may be behind whatever the stream says. */
let isBehind = false;

/** Fetches the page again, and brings each region that changed up to date. @returns {Promise<void>} */
function refresh() {
  if (isRefreshWaiting) return refreshing;
  isRefreshWaiting = true;
  refreshing = refreshing.then(async () => {
    isRefreshWaiting = false;
    const answer = await get(location.href).catch(() => null);
    if (answer?.status === 401) return location.assign("/sign-in");
    const html = answer?.ok ? await answer.text().catch(() => "") : "";
    isBehind = !html && (!answer || answer.ok || answer.status >= 429);
    const page = parse(html);
    if (page.body.dataset.head) document.body.dataset.head = page.body.dataset.head;
    for (const fresh of page.querySelectorAll("[data-region]")) {
      const region = document.getElementById(fresh.id);
      if (!region || served.get(fresh.id) === fresh.outerHTML) continue;
      served.set(fresh.id, fresh.outerHTML);
      morph(region, fresh);
    }
    for (const form of document.forms) if (html && form.ariaBusy !== "true" && form.checkVisibility?.() !== false) previews.get(form)?.ask();
  });
  return refreshing;
}

/** @param {string} streamUrl @param {string} headUrl @returns {void} */
function follow(streamUrl, headUrl) {
  /** @type {EventSource | undefined} */
  let source;
  let heardAt = 0;
  let connectedAt = 0;
  let isPolling = false;

  /** A hidden tab lets go of its stream, since a browser allows a site only a few. @returns {void} */
  const connect = () => {
    source?.close();
    [heardAt, connectedAt] = [0, Date.now()];
    if (document.hidden) return;
    source = new EventSource(streamUrl);
    source.addEventListener("pulse", () => {
      heardAt = Date.now();
      byId("offline").hidden = true;
    });
    source.onmessage = () => {
      heardAt = Date.now();
      refresh();
    };
    source.onerror = () => {
      heardAt = 0;
      poll();
    };
  };

  /** @returns {Promise<void>} */
  const poll = async () => {
    if (document.hidden || isPolling || (Date.now() - heardAt < SILENCE_MS && !isBehind)) return;
    isPolling = true;
    const asked = fetch(headUrl, { headers: { "x-fragment": "1" }, signal: AbortSignal.timeout(8000) });
    const answer = await asked.catch(() => null);
    const head = answer?.ok ? await answer.text().catch(() => "") : "";
    isPolling = false;
    if (answer?.status === 401) return location.assign("/sign-in");
    byId("offline").hidden = head !== "";
    if (head && (isBehind || head !== document.body.dataset.head)) refresh();
    // A phone that has slept may hold a stream that is dead without knowing it.
    if (head && (source?.readyState === EventSource.CLOSED || Date.now() - Math.max(heardAt, connectedAt) > 2 * SILENCE_MS)) connect();
  };

  /** @returns {void} */
  const catchUp = () => {
    connect();
    poll();
  };
  document.addEventListener("visibilitychange", catchUp);
  addEventListener("online", catchUp);
  addEventListener("pagehide", () => source?.close());
  setInterval(poll, POLL_MS);
  connect();
}
