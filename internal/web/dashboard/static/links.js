// The comforts of the list of links, of the forms for a new one, and of changes in bulk. It uses the helpers of app.js.
'use strict';

// These are in milliseconds.
const qrCodeDelay = 150;
const progressInterval = 500;

// The short URL and its QR code follow what is typed. Without an alias, the link gets the random one that the form has drawn.
function setUpPreview(form) {
  const preview = form.querySelector('[data-preview]');
  const code = Object.assign(new Image(88, 88), { alt: 'QR code of the short URL' });
  code.addEventListener('load', () => preview.prepend(code));
  code.addEventListener('error', () => code.remove());
  let drawing;

  const update = () => {
    preview.hidden = form.original_url.value === '' && form.custom_alias.value === '';
    if (preview.hidden) {
      return;
    }
    const domain = form.domain.selectedOptions[0];
    const alias = form.custom_alias.value.trim() || form.drawn.value.slice(0, Number(domain.dataset.length));
    preview.querySelector('[data-short-url]').textContent = `${domain.textContent}/${alias}`;

    clearTimeout(drawing);
    drawing = setTimeout(() => {
      const address = `/-/links/qr?${new URLSearchParams({ domain: domain.value, alias })}`;
      if (code.getAttribute('src') !== address) {
        code.src = address;
      }
    }, qrCodeDelay);
  };
  for (const input of [form.original_url, form.custom_alias, form.domain]) {
    input.addEventListener('input', update);
  }
  update();
}

// Without the script, the button leads to the form above the list.
function setUpDialogs() {
  for (const opener of all('[data-opens]')) {
    opener.addEventListener('click', (event) => {
      event.preventDefault();
      document.getElementById(opener.dataset.opens).showModal();
    });
  }
}

function setUpShortcuts() {
  document.addEventListener('keydown', (event) => {
    const isTyping = event.target.matches('input:not([type=checkbox]), select, textarea');
    if (isTyping || event.ctrlKey || event.metaKey || event.altKey || one('dialog[open]')) {
      return;
    }
    const target = all('[aria-keyshortcuts]').find((element) => element.ariaKeyShortcuts === event.key);
    if (!target) {
      return;
    }
    event.preventDefault();
    if (target.matches('input')) {
      target.focus();
    } else {
      target.click();
    }
  });
}

function showMatchingOptions(menu) {
  const typed = menu.querySelector('input:not([type=hidden])').value.trim().toLowerCase();
  for (const option of menu.querySelectorAll('.options bdi')) {
    option.closest('li').hidden = !option.textContent.toLowerCase().includes(typed);
  }
}

// If this fails, the menu keeps its link to the page of suggestions.
async function loadSuggestions(menu) {
  const page = await fetchPage(menu.dataset.suggestions).catch(() => null);
  const options = page?.querySelector('#suggestions .options');
  if (options) {
    menu.querySelector('.options').replaceWith(options);
    showMatchingOptions(menu);
  }
}

function moveThroughMenu(menu, event) {
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (event.key === 'Escape') {
    menu.open = false;
    menu.querySelector('summary').focus();
  } else if (step && menu.open) {
    event.preventDefault();
    const stops = [...menu.querySelectorAll('summary, input:not([type=hidden]), li:not([hidden]) > a')];
    stops[stops.indexOf(document.activeElement) + step]?.focus();
  }
}

// A menu that would reach past the window's edge is moved back into it.
function keepInWindow(popup) {
  const margin = 8;
  popup.style.translate = '';
  const box = popup.getBoundingClientRect();
  const overhang = Math.max(0, box.right - document.documentElement.clientWidth + margin);
  popup.style.translate = `${Math.max(-overhang, margin - box.left)}px`;
}

function setUpMenu(menu) {
  const input = menu.querySelector('input:not([type=hidden])');
  menu.addEventListener('keydown', (event) => moveThroughMenu(menu, event));
  menu.addEventListener('toggle', () => {
    if (menu.open) {
      keepInWindow(menu.querySelector('.popup'));
      input?.focus();
    }
  });
  if (menu.dataset.suggestions) {
    menu.addEventListener('toggle', () => loadSuggestions(menu), { once: true });
    input.addEventListener('input', () => showMatchingOptions(menu));
  }

  for (const kind of ['click', 'focusin']) {
    document.addEventListener(kind, (event) => {
      if (!menu.contains(event.target)) {
        menu.open = false;
      }
    });
  }
}

// In a list of links, one box ticks all the others, and the actions show once some are ticked.
function setUpPicking() {
  const pickAll = one('[data-pick-all]');
  if (!pickAll) {
    return;
  }
  const form = pickAll.form;
  const boxes = all('input[type=checkbox][name=link]');
  const wholeList = form.querySelector('[name=all]');

  const showPicks = () => {
    const picked = boxes.filter((box) => box.checked).length;
    pickAll.checked = picked === boxes.length;
    pickAll.indeterminate = picked > 0 && picked < boxes.length;
    one('[data-picked]').textContent = picked === 0 ? 'Tick all' : `${picked} ticked`;
    for (const part of all('[data-with-picks]')) {
      part.hidden = picked === 0;
    }
    // The whole list must not stay chosen while a link of it looks left out.
    if (wholeList && !pickAll.checked) {
      wholeList.checked = false;
    }
  };

  form.addEventListener('change', ({ target }) => {
    if (target === pickAll || (target === wholeList && target.checked)) {
      for (const box of boxes) {
        box.checked = target.checked;
      }
    }
    showPicks();
  });
  window.addEventListener('pageshow', showPicks);
  showPicks();
}

// The page stays while the browser waits for the answer, and asks meanwhile how far the change is.
function setUpProgress(form) {
  const progress = form.querySelector('[data-progress]');
  const bar = progress.querySelector('progress');

  const ask = async () => {
    const response = await fetch(`/-/bulk/progress?id=${form.dataset.bulk}`).catch(() => null);
    const changed = response?.ok ? Number(await response.text()) : NaN;
    if (Number.isInteger(changed)) {
      bar.value = changed;
      progress.querySelector('p').textContent = `${changed.toLocaleString('en')} of ${bar.max.toLocaleString('en')} done`;
    }
    setTimeout(ask, progressInterval);
  };
  form.addEventListener('submit', ({ submitter }) => {
    if (submitter?.matches('[data-starts]') && progress.hidden) {
      progress.hidden = false;
      setTimeout(ask, progressInterval);
    }
  });
}

all('[data-composer]').forEach(setUpPreview);
setUpDialogs();
setUpShortcuts();
all('.menu').forEach(setUpMenu);
setUpPicking();
all('[data-bulk]').forEach(setUpProgress);
