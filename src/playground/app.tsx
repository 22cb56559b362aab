import type { VNode } from 'preact';
import { useEffect, useLayoutEffect, useState } from 'preact/hooks';
import { DEFAULT_RELEASE, isValkey, RELEASE_NAMES, RELEASES, type Release } from '../config/releases.js';
import { ATOMIS_VERSION } from '../engine/version.js';
import { ConsolesPage } from './consoles/page.js';
import { ErrorsPage } from './errors/page.js';
import { useUrlChoice } from './parts/url-choice.js';
import { RacePage } from './race/page.js';

const PAGES = [
  {
    id: 'race',
    tab: 'The last item',
    title: 'The last item, two buyers',
    lead: 'One item is left, and Ann and Bob both want it. You decide whose command reaches the server next.',
    Page: RacePage,
  },
  {
    id: 'errors',
    tab: 'Errors',
    title: 'What an error leaves behind',
    lead: 'Ann pays Bob 30 in three writes, and the middle one fails. See which of them stay.',
    Page: ErrorsPage,
  },
  {
    id: 'consoles',
    tab: 'Consoles',
    title: 'Two consoles, one instance',
    lead: 'Type any Redis command, run a script, or start from an example.',
    Page: ConsolesPage,
  },
];

const nameOf = (release: Release): string => `${isValkey(release) ? 'Valkey' : 'Redis'} ${RELEASES[release]}`;

export function App(): VNode {
  const [hash, setHash] = useState(location.hash);
  useEffect(() => addEventListener('hashchange', () => setHash(location.hash)), []);
  const current = PAGES.find(({ id }) => hash === `#${id}`) ?? PAGES[0];
  const [compat, setCompat] = useUrlChoice('compat', RELEASE_NAMES, DEFAULT_RELEASE);
  useLayoutEffect(() => {
    document.title = `${current.tab} · Atomis playground`;
  }, [current]);
  return (
    <>
      <header class="masthead">
        <p class="brand">
          Atomis <span>playground</span>
        </p>
        <nav aria-label="Experiments">
          {PAGES.map(({ id, tab }) => (
            <a key={id} href={`#${id}`} aria-current={id === current.id ? 'page' : undefined}>
              {tab}
            </a>
          ))}
        </nav>
        <label class="compat">
          Answer as
          <select
            autocomplete="off"
            value={compat}
            onChange={({ currentTarget }) => setCompat(currentTarget.value as Release)}
          >
            {RELEASE_NAMES.map((release) => (
              <option key={release} value={release}>
                {nameOf(release)}
              </option>
            ))}
          </select>
        </label>
      </header>
      <main>
        {PAGES.map(({ id, title, lead, Page }) => (
          <div key={id} id={`page-${id}`} class="page" hidden={id !== current.id}>
            <div>
              <h1>{title}</h1>
              <p class="lead">{lead}</p>
            </div>
            <Page compat={compat} />
          </div>
        ))}
      </main>
      <footer>
        Every reply comes from Atomis {ATOMIS_VERSION}, which runs in this tab and answers as {nameOf(compat)} does.{' '}
        <a href="licenses.txt">Licences</a>
      </footer>
    </>
  );
}
