// Every page works without this script. It only adds comforts, each in a function of its own that is called at the end.
'use strict';

const millisecondsPerMinute = 60_000;
const secondsPerYear = 365 * 24 * 60 * 60;
const bytesPerMiB = 2 ** 20;

// These are in milliseconds.
const copiedLabelTime = 2000;
const fetchTimeout = 5000;
const updateInterval = 1000;

const all = (selector) => [...document.querySelectorAll(selector)];
const one = (selector) => document.querySelector(selector);
const browserZone = () => Intl.DateTimeFormat().resolvedOptions().timeZone;

// What only works with this script is hidden until it runs.
function revealScriptedParts() {
  for (const element of all('[data-copy], [data-needs-script]')) {
    element.hidden = false;
  }
  one('[data-focus]')?.focus();
}

// Dates have one style, which is also that of the server: 2 Jan 2006, 15:04.
function formatTime(instant, withTimeOfDay) {
  const month = instant.toLocaleString('en-US', { month: 'short' });
  const date = `${instant.getDate()} ${month} ${instant.getFullYear()}`;
  if (!withTimeOfDay) {
    return date;
  }
  return `${date}, ${instant.toLocaleTimeString('en-GB', { timeStyle: 'short' })}`;
}

// Times come in UTC, and are shown in the visitor's zone.
function showLocalTimes() {
  for (const time of all('time')) {
    const instant = new Date(time.dateTime);
    time.title = `${formatTime(instant, true)} in ${browserZone()}`;
    time.textContent = formatTime(instant, !('date' in time.dataset));
  }
}

// Takes the value of a datetime-local input from UTC into the visitor's zone.
function toLocalValue(utcValue) {
  const instant = new Date(`${utcValue}Z`);
  const shifted = new Date(instant - instant.getTimezoneOffset() * millisecondsPerMinute);
  return shifted.toISOString().slice(0, 'YYYY-MM-DDTHH:MM'.length);
}

// The input's hidden copy moves too, or the server would take the new value for a change.
function moveIntoBrowserZone(input) {
  if (!input.value) {
    return;
  }
  input.value = toLocalValue(input.value);
  const fields = input.form.elements;
  const copy = fields[`shown_${input.name}`] ?? fields[`${input.name}.shown`];
  if (copy) {
    copy.value = input.value;
  }
}

// Times are typed in the visitor's zone, which their form then names to the server.
function setUpTimeInputs() {
  const zone = browserZone();
  for (const zoneField of all('input[type=hidden][name=zone]')) {
    // A form that comes back has its zone, and its times are in that zone already.
    const isInUTC = !zoneField.value;
    if (isInUTC) {
      zoneField.form.querySelectorAll('[type=datetime-local]').forEach(moveIntoBrowserZone);
    }
    zoneField.value = zone;
  }
  for (const label of all('[data-zone]')) {
    label.textContent = zone.replaceAll('_', ' ');
  }
}

// Visits are added up by the server, which learns the visitor's zone from a cookie. A report that was made before it had
// that is loaded again. That happens only once, even if the server does not know the zone.
function tellBrowserZone() {
  const cookie = `skiff_zone=${browserZone()}`;
  const isTold = () => document.cookie.split('; ').includes(cookie);
  if (isTold()) {
    return;
  }
  document.cookie = `${cookie}; path=/-/; max-age=${secondsPerYear}; samesite=lax`;
  const shown = one('[data-follows-browser]');
  if (isTold() && shown && shown.value !== browserZone()) {
    location.reload();
  }
}

function suggestZones() {
  one('#zones')?.append(...Intl.supportedValuesOf('timeZone').map((zone) => new Option(zone)));
}

// Enter saves a link's form. But whoever describes a visitor wants to see where they land, and not to save yet.
function setUpTrials() {
  for (const input of all('.trial input')) {
    input.addEventListener('keypress', (event) => {
      if (event.key === 'Enter') {
        event.preventDefault();
        one('.trial [name=try]').click();
      }
    });
  }
}

// In a link's form, filling one field in ticks or unticks the box that goes with it.
function setUpLinkForms() {
  for (const { form } of all('input[name=override_query]')) {
    form.override_query.addEventListener('change', () => {
      if (form.override_query.checked) {
        form.forward_query.checked = true;
      }
    });
    form.expire_date.addEventListener('input', () => {
      form.never.checked = false;
    });
    form.allowed_users.addEventListener('input', () => {
      if (form.allowed_users.value.trim() !== '') {
        form.private.checked = true;
        form.members.checked = false;
      }
    });
    for (const [box, rival] of [[form.private, form.members], [form.members, form.private]]) {
      box.addEventListener('change', () => {
        rival.checked = false;
      });
    }
  }
}

// An import reads its file in the visitor's zone too. A form that comes back is not marked, and keeps what was typed.
function suggestBrowserZone() {
  for (const input of all('[data-browser-zone]')) {
    input.value = browserZone();
  }
}

// A file that is too large is refused before it is sent. A browser that the server cuts off in the middle of an upload
// may never show the reason.
function checkUploadSizes() {
  for (const input of all('[data-max-bytes]')) {
    input.addEventListener('change', () => {
      const limit = Number(input.dataset.maxBytes);
      const isTooLarge = input.files[0]?.size > limit;
      input.setCustomValidity(isTooLarge ? `The file is larger than the limit of ${limit / bytesPerMiB} MiB.` : '');
      input.reportValidity();
    });
  }
}

function showCountryNames() {
  const countries = new Intl.DisplayNames('en', { type: 'region' });
  for (const element of all('[data-country]')) {
    const isCountryCode = /^[A-Z]{2}$/.test(element.textContent);
    if (isCountryCode) {
      element.textContent = countries.of(element.textContent);
    }
  }
}

async function copyToClipboard(text) {
  if (navigator.clipboard) {
    await navigator.clipboard.writeText(text);
    return;
  }
  // A page that came without TLS has no clipboard API, and has to use the older command.
  const supplyText = (event) => {
    event.clipboardData.setData('text/plain', text);
    event.preventDefault();
  };
  document.addEventListener('copy', supplyText, { once: true });
  if (!document.execCommand('copy')) {
    throw new Error('the browser refused');
  }
}

function setUpCopyButtons() {
  const screenReaderStatus = one('#spoken');
  for (const button of all('[data-copy]')) {
    button.addEventListener('click', async () => {
      let outcome = 'Copied';
      try {
        await copyToClipboard(button.dataset.copy);
      } catch {
        outcome = 'Not copied';
      }
      button.textContent = outcome;
      screenReaderStatus.textContent = outcome;
      setTimeout(() => {
        button.textContent = 'Copy';
        screenReaderStatus.textContent = '';
      }, copiedLabelTime);
    });
  }
}

async function fetchPage(address) {
  const response = await fetch(address, { signal: AbortSignal.timeout(fetchTimeout) });
  if (response.redirected) {
    // The sign-in has ended, and the visitor is sent to start another.
    location.assign(response.url);
  }
  if (!response.ok) {
    throw new Error(response.statusText);
  }
  const html = await response.text();
  return new DOMParser().parseFromString(html, 'text/html');
}

// A search that has found nothing yet goes on out of sight, and the page moves to where it ends. If that fails, the
// link is left at the place that the search has reached.
async function followSearch(link) {
  link.textContent = 'Searching…';
  try {
    let next = link;
    while (next) {
      link.href = next.getAttribute('href');
      const page = await fetchPage(link.href);
      next = page.querySelector('[data-follow]');
    }
    location.replace(link.href);
  } catch {
    link.textContent = 'Search on';
  }
}

function followSearches() {
  for (const link of all('[data-follow]')) {
    followSearch(link);
  }
}

// Only the parts that have changed are replaced, so that a screen reader hears only those.
async function updateLiveParts() {
  const noAnswerNote = one('#silent');
  let page;
  try {
    page = await fetchPage(location.href);
  } catch {
    noAnswerNote.hidden = false;
    return;
  }
  noAnswerNote.hidden = true;
  for (const part of all('[data-live]')) {
    const fresh = page.getElementById(part.id);
    if (fresh && !fresh.isEqualNode(part)) {
      part.replaceChildren(...fresh.childNodes);
    }
  }
}

// The cluster's page updates itself while its box is ticked and its tab can be seen.
function keepUpdating() {
  const updating = one('#updating');
  if (!updating) {
    return;
  }
  const tick = async () => {
    if (updating.checked && !document.hidden) {
      await updateLiveParts();
    }
    setTimeout(tick, updateInterval);
  };
  setTimeout(tick, updateInterval);
}

revealScriptedParts();
showLocalTimes();
setUpTimeInputs();
tellBrowserZone();
suggestZones();
setUpTrials();
setUpLinkForms();
suggestBrowserZone();
checkUploadSizes();
showCountryNames();
setUpCopyButtons();
followSearches();
keepUpdating();
