import type { VNode } from 'preact';
import { useMemo } from 'preact/hooks';
import type { Release } from '../../config/releases.js';
import { showCommand, showReply } from '../../protocol/show.js';
import { Choice } from '../parts/controls.js';
import { reveal } from '../parts/reveal.js';
import { useUrlChoice } from '../parts/url-choice.js';
import { Card, Verdict } from '../parts/views.js';
import { type Aftermath, type Choices, runScript, runTransaction, scriptOf } from './experiment.js';

function ruleOfTransaction({ fault, isAtomic }: Choices): string {
  if (fault === 'queueing') return 'A command that cannot be queued makes EXEC run nothing.';
  return isAtomic
    ? 'EXEC ATOMIC undoes everything at the first error.'
    : 'EXEC runs on past an error, and undoes nothing.';
}

function ruleOfScript({ caller, isAtomic }: Choices): string {
  if (caller === 'call') {
    return isAtomic
      ? 'An atomic script that ends in an error is undone.'
      : 'A script stops at any error, and undoes nothing.';
  }
  return isAtomic
    ? 'pcall caught the error, so the script succeeded. Return the error to have it undone.'
    : 'pcall hands the error to the script, which ignores it and goes on.';
}

function Outcome(props: { title: string; aftermath: Aftermath; rule: string; script?: string }): VNode {
  const { title, aftermath, rule, script } = props;
  const keptCount = aftermath.changes.filter(({ before, after }) => before !== after).length;
  const headline = keptCount === 0 ? 'Nothing was written.' : `${keptCount} of 3 writes stayed.`;
  return (
    <Card title={title} kind="outcome">
      <Verdict tone={keptCount === 0 ? 'good' : 'bad'} headline={headline} detail={rule} />
      <table>
        <thead>
          <tr>
            <th>Key</th>
            <th>Before</th>
            <th>After</th>
          </tr>
        </thead>
        <tbody>
          {aftermath.changes.map(({ key, before, after }) => (
            <tr key={key}>
              <td>{key}</td>
              <td class="muted">{before ?? '(nil)'}</td>
              <td class="muted">{after === before ? (after ?? '(nil)') : <mark>{after}</mark>}</td>
            </tr>
          ))}
        </tbody>
      </table>
      <div class="transcript">
        {script && <pre class="source">{script}</pre>}
        {aftermath.exchanges.map(({ args, reply }) => (
          <div key={args[0]} class="exchange">
            <pre class="command">{showCommand(args.map((arg) => (arg === script ? 'script' : arg)))}</pre>
            {showReply(reply)
              .split('\n')
              .map((line) => (
                <pre key={line} class={line.includes('(error)') ? 'answer bad' : 'answer muted'}>
                  {line}
                </pre>
              ))}
          </div>
        ))}
      </div>
    </Card>
  );
}

export function ErrorsPage({ compat }: { compat: Release }): VNode {
  const [fault, setFault] = useUrlChoice('fault', ['runtime', 'queueing']);
  const [caller, setCaller] = useUrlChoice('caller', ['call', 'pcall']);
  const [mode, setMode] = useUrlChoice('mode', ['plain', 'atomic']);
  const choices: Choices = { compat, fault, caller, isAtomic: mode === 'atomic' };
  const [transaction, script] = useMemo(() => [runTransaction(choices), runScript(choices)], Object.values(choices));
  function revealing<Option>(choose: (option: Option) => void, outcome: 'first' | 'last'): (option: Option) => void {
    return (option) => {
      choose(option);
      reveal(`.outcome:${outcome}-child .verdict`);
    };
  }
  return (
    <>
      <div class="toolbar packed">
        <Choice<Choices['fault']>
          legend="The middle write has a"
          options={[
            ['runtime', 'Runtime error'],
            ['queueing', 'Queueing error'],
          ]}
          chosen={choices.fault}
          onChoose={revealing(setFault, 'first')}
        />
        <Choice<Choices['caller']>
          legend="The script uses"
          options={[
            ['call', 'redis.call'],
            ['pcall', 'redis.pcall'],
          ]}
          chosen={choices.caller}
          onChoose={revealing(setCaller, 'last')}
        />
        <Choice<typeof mode>
          legend="Both run"
          options={[
            ['plain', 'Plain, as in Redis'],
            ['atomic', 'Atomic, only in Atomis'],
          ]}
          chosen={mode}
          onChoose={revealing(setMode, 'first')}
        />
      </div>
      {choices.isAtomic && (
        <p class="hint">Redis and Valkey have no rollback: they refuse EXEC ATOMIC and the atomic flag.</p>
      )}
      <div class="pair">
        <Outcome title="Transaction" aftermath={transaction} rule={ruleOfTransaction(choices)} />
        <Outcome title="Script" aftermath={script} rule={ruleOfScript(choices)} script={scriptOf(choices)} />
      </div>
    </>
  );
}
