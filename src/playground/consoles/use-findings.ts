import { useEffect, useState } from 'preact/hooks';
import type { Release } from '../../config/releases.js';
import { checkLua } from '../../lua-tools/check.js';
import { bytesFromText } from '../../support/bytes.js';
import type { LineNote } from './line-notes.js';

const TYPING_PAUSE_MS = 300;

/** What `atomis check` finds in the source. There is nothing until typing pauses, since half a line is always wrong. */
export function useFindings(source: string, compat: Release): LineNote[] {
  const [checked, setChecked] = useState({ source, notes: [] as LineNote[] });
  useEffect(() => {
    const timer = setTimeout(() => {
      const notes = checkLua(bytesFromText(source), compat).map(({ line, severity, message, fix }) => ({
        line,
        kind: severity,
        text: `${severity}: ${message}\n${fix}`,
      }));
      setChecked({ source, notes });
    }, TYPING_PAUSE_MS);
    return () => clearTimeout(timer);
  }, [source, compat]);
  return checked.source === source ? checked.notes : [];
}
