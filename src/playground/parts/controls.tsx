import type { ComponentChildren, VNode } from 'preact';
import { useId } from 'preact/hooks';

interface ChoiceProps<Option> {
  readonly legend: string;
  readonly options: readonly (readonly [Option, string])[];
  readonly chosen: Option;
  readonly onChoose: (option: Option) => void;
}

/** Radio buttons, drawn as one segmented control. */
export function Choice<Option>({ legend, options, chosen, onChoose }: ChoiceProps<Option>): VNode {
  const name = useId();
  return (
    <fieldset class="choice">
      <legend>{legend}</legend>
      <div>
        {options.map(([option, label]) => (
          <label key={label}>
            {/* A browser that restores the form after Back would check a radio without telling the page. */}
            <input
              type="radio"
              autocomplete="off"
              name={name}
              checked={option === chosen}
              onChange={() => onChoose(option)}
            />
            {label}
          </label>
        ))}
      </div>
    </fieldset>
  );
}

interface ButtonProps {
  readonly look?: 'primary' | 'quiet';
  readonly isOff?: boolean;
  readonly onPress: () => void;
  readonly children: ComponentChildren;
}

/** One that is off still holds the focus, so a keyboard user keeps their place. */
export function Button({ look, isOff = false, onPress, children }: ButtonProps): VNode {
  return (
    <button type="button" class={look} aria-disabled={isOff} onClick={isOff ? undefined : onPress}>
      {children}
    </button>
  );
}
