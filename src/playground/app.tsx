import type { VNode } from 'preact';
import { useEffect, useState } from 'preact/hooks';
import { DEFAULT_RELEASE, RELEASES } from '../config/releases.js';
import { ATOMIS_VERSION } from '../engine/version.js';
import { ConsolesPage } from './consoles/page.js';
import { ErrorsPage } from './errors/page.js';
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

export function App(): VNode {
  const [hash, setHash] = useState(location.hash);
  useEffect(() => addEventListener('hashchange', () => setHash(location.hash)), []);
  const current = PAGES.find(({ id }) => hash === `#${id}`) ?? PAGES[0];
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
      </header>
      <main>
        {PAGES.map(({ id, title, lead, Page }) => (
          <div key={id} class="page" hidden={id !== current.id}>
            <div>
              <h1>{title}</h1>
              <p class="lead">{lead}</p>
            </div>
            <Page />
          </div>
        ))}
      </main>
      <footer>
        Every reply comes from Atomis {ATOMIS_VERSION}, which runs in this tab and answers as Redis{' '}
        {RELEASES[DEFAULT_RELEASE]} does. <a href="licenses.txt">Licences</a>
      </footer>
    </>
  );
}
