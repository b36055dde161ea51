import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { after, before, describe, test } from 'node:test';
import { pathToFileURL } from 'node:url';
import { chromium } from 'playwright-core';
import { localProject, playbook } from './support.ts';

const markup = '</script><img src=x onerror="window.ran=1"><!-- ]]> &amp;';
const tasks = `- name: Write <b>it</b>
  copy: {src: markup, dest: out}
  when: inventory_hostname == 'web001'
- name: Speak
  shell: cat markup; printf '\\033[2J'; exit 1
  when: inventory_hostname == 'web300'
- debug: {msg: "said by {{ inventory_hostname }}"}`;

let browser;
let page;
let folder;
const troubles = [];

before(async () => {
  const { drover, cwd } = localProject('web[001:500]', tasks, { files: { markup } });
  folder = cwd;
  await drover([...playbook, '--diff']);
  await drover(['report', '--html', 'run.html', '--junit', 'run.xml']);
  const executablePath = execFileSync('sh', ['-c', 'command -v chromium'], { encoding: 'utf8' }).trim();
  browser = await chromium.launch({ executablePath, args: ['--disable-gpu', '--disable-quic'] });
  page = await browser.newPage();
  page.on('pageerror', (error) => troubles.push(error.message));
  page.on('console', (message) => troubles.push(message.text()));
  page.on('request', (request) => request.url().endsWith('run.html') || troubles.push(request.url()));
  await page.goto(pathToFileURL(join(cwd, 'run.html')).href);
});
after(() => browser.close());

/** By WCAG 2, of `rgb(…)` or `color(srgb …)`. */
function luminance(colour) {
  const [red, green, blue] = colour
    .match(/[\d.]+/g)
    .map((part) => part / (colour.startsWith('rgb') ? 255 : 1))
    .map((part) => (part <= 0.04045 ? part / 12.92 : ((part + 0.055) / 1.055) ** 2.4));
  return 0.2126 * red + 0.7152 * green + 0.0722 * blue;
}

const hostsShown = () => page.locator('.host').allTextContents();

test('text from hosts stays text, and the page needs nothing else', async () => {
  assert.ok((await page.textContent('#failures pre')).includes(`${markup}\\u001b[2J`));
  assert.ok((await page.textContent('#diffs pre')).includes(`+${markup}`));
  assert.equal(await page.textContent('.task'), 'Write <b>it</b>');
  assert.equal(await page.locator('img').count(), 0);
  assert.deepEqual(troubles, []);
});

test('the grid starts with failed hosts, and draws only what is in view', async () => {
  const hosts = await hostsShown();
  assert.deepEqual(hosts.slice(0, 2), ['web300', 'web001']);
  assert.ok(hosts.length < 100);
  await page.locator('#grid').evaluate((grid) => grid.scrollTo(0, grid.scrollHeight));
  await page.getByLabel('web500, debug: ok').click();
  assert.equal(await page.textContent('#detail pre'), 'said by web500');
});

test('search and the filter narrow the page', async () => {
  await page.fill('#search', 'SAID BY web49');
  assert.equal((await hostsShown()).length, 10);
  assert.equal(await page.isVisible('#failures'), false);
  await page.fill('#search', '');
  await page.selectOption('#state', 'changed');
  assert.deepEqual(await hostsShown(), ['web001']);
});

describe('a run with long host names and a late failure in a long loop', () => {
  const name = (number) => `application-server.production.eu-central-1.example.internal-${number}`;
  const loop = `- name: Wait
  command: sleep {{ 1.5 if inventory_hostname.endswith('64') else 0 }}
  when: inventory_hostname[-2:] in ('62', '63', '64')
- name: Migrate
  shell: "seq 300; {{ 'echo Warning: old flag >&2; echo table is locked; exit 3' if item == 57 else '' }}"
  loop: "{{ range(1, 61) | list }}"
  loop_control: {label: "step {{ item }}"}
  when: inventory_hostname.endswith('01')
- {name: Give up, fail: {msg: never mind}, ignore_errors: true, when: inventory_hostname.endswith('02')}
- block: [{name: Stumble, fail: {}, when: inventory_hostname.endswith('03')}]
  rescue: [{name: Get up, debug: {}, changed_when: true}]`;
  let address;
  let shown;
  before(async () => {
    const { drover, cwd } = localProject(name('[01:64]'), loop);
    await drover(playbook);
    await drover(['report', '--html', 'run.html']);
    shown = (await drover(['show'])).stdout;
    address = pathToFileURL(join(cwd, 'run.html')).href;
  });

  async function open(context, options = {}) {
    const opened = await browser.newPage(options);
    context.after(() => opened.close());
    opened.on('pageerror', (error) => assert.fail(error));
    await opened.goto(address);
    return opened;
  }

  test('the failed item is named, comes first, and shows its output beside the warning', async (context) => {
    const cause = /\(item=step 57\) .*\(rc 3\)\s+Warning: old flag\s[\s\d]+table is locked/;
    assert.match(shown, cause);
    const tab = await open(context);
    assert.match(await tab.textContent('#failures pre'), cause);
    assert.match(await tab.locator('#detail pre').nth(1).textContent(), /^\{[^}]*"item": 57/);
  });

  test('Tab passes the grid in one stop, and the arrow keys reach every cell', async (context) => {
    const tab = await open(context);
    await tab.focus('#grid');
    for (const key of ['Control+End', 'Home', 'ArrowUp', 'ArrowRight']) await tab.keyboard.press(key);
    assert.equal(await tab.getAttribute('#chosen', 'title'), `${name(63)}, Migrate: skipped`);
    assert.equal(await tab.textContent('#detail h3'), `skipped${name(63)}`);
    await tab.keyboard.press('Tab');
    assert.equal(await tab.evaluate(() => document.activeElement.closest('#grid')), null);
  });

  test('a phone shows different host names, a wide search box and the tapped output', async (context) => {
    const tab = await open(context, { viewport: { width: 390, height: 800 }, hasTouch: true });
    const names = await tab.locator('.host').allTextContents();
    assert.equal(new Set(names).size, names.length);
    const isCut = (elements) => elements.some(({ scrollWidth, clientWidth }) => scrollWidth > clientWidth);
    assert.equal(await tab.locator('.host, .pace, html').evaluateAll(isCut), false);
    assert.ok((await tab.locator('#search').boundingBox()).width > 300);
    await tab.getByLabel(`${name('02')}, Give up: ignored`).tap();
    const { y, height } = await tab.locator('#detail pre').first().boundingBox();
    assert.ok(y > 0 && y + height <= 800, `at ${y}`);
  });

  test('the search and the filter reach the cards and the pane, and say when nothing matches', async (context) => {
    const tab = await open(context);
    await tab.fill('#search', '"RC": 3');
    assert.equal(await tab.locator('#failures .card').count(), 1);
    assert.equal(await tab.textContent('#detail mark'), '"rc": 3');
    await tab.fill('#search', '');
    await tab.selectOption('#state', 'rescued');
    assert.deepEqual(await tab.locator('#failures .badge, #detail .badge').allTextContents(), ['rescued', 'rescued']);
    await tab.fill('#search', 'no such (text');
    assert.deepEqual([await tab.isVisible('#nothing'), await tab.isVisible('#grid')], [true, false]);
  });

  test('a host that is far behind the others is marked', async (context) => {
    const tab = await open(context);
    assert.match(await tab.textContent('.step .pace'), /^typical .* slowest .*, straggler.*-64$/);
  });

  for (const colorScheme of ['light', 'dark']) {
    test(`each state has its own colour and a contrast of 4.5 in ${colorScheme} mode`, async (context) => {
      const tab = await open(context, { colorScheme });
      const coloursOf = (marks) =>
        marks.map((mark) => [getComputedStyle(mark).color, getComputedStyle(mark).backgroundColor]);
      const legend = await tab.locator('#legend .cell').evaluateAll(coloursOf);
      assert.equal(new Set(legend.map(String)).size, 7);
      for (const pair of [...legend, ...(await tab.locator('.badge').evaluateAll(coloursOf))]) {
        const [darker, lighter] = pair.map(luminance).sort((a, b) => a - b);
        assert.ok((lighter + 0.05) / (darker + 0.05) >= 4.5, String(pair));
      }
    });
  }
});

test('the JUnit file is well-formed, with a case for each host and task', async () => {
  const parsed = await page.evaluate(
    (text) => {
      const xml = new DOMParser().parseFromString(text, 'text/xml');
      return {
        counts: ['parsererror', 'testcase', 'failure'].map((tag) => xml.getElementsByTagName(tag).length),
        message: xml.querySelector('failure').getAttribute('message'),
      };
    },
    readFileSync(join(folder, 'run.xml'), 'utf8'),
  );
  assert.deepEqual(parsed.counts, [0, 1499, 1]);
  assert.ok(parsed.message.includes(markup));
});
