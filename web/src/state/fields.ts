// How each sort of value is written in the URL. Reading never fails: what makes no sense gives the default.

export interface Field<Value> {
  read(texts: string[]): Value;
  /** Empty for the default. */
  write(value: Value): string[];
}

export const text: Field<string> = {
  read: ([value]) => value ?? "",
  write: (value) => (value === "" ? [] : [value]),
};

export const texts: Field<string[]> = { read: (values) => values, write: (values) => values };

export const flag: Field<boolean> = { read: (values) => values.length > 0, write: (isOn) => (isOn ? ["1"] : []) };

export const numbers: Field<number[]> = {
  read: ([value]) => (/^\d+(_\d+)*$/.test(value ?? "") ? (value ?? "").split("_").map(Number) : []),
  write: (values) => text.write(values.join("_")),
};

export const number: Field<number | undefined> = {
  read: (values) => numbers.read(values)[0],
  write: (value) => numbers.write(value === undefined ? [] : [value]),
};

export type Times = readonly [from: number, to: number];

export const times: Field<Times | undefined> = {
  read(values) {
    const [from, to] = numbers.read(values);
    return from !== undefined && to !== undefined && from < to ? [from, to] : undefined;
  },
  write: (value) => numbers.write(value?.map(Math.round) ?? []),
};
