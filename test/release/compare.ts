import { expect } from "vitest";

/** Wording may change, so it is left out. */
export const facts = ({ explanation: _explanation, message: _message, ...rest } = {}) => rest;

/** Drops the fields that a later version added. One that is `undefined` in the release still counts. */
function fieldsOf(model, value) {
  if (Array.isArray(value)) return value.map((each, index) => fieldsOf(model?.[index], each));
  if (model?.constructor !== Object || value?.constructor !== Object) return value;
  return Object.fromEntries(Object.keys(model).map((field) => [field, fieldsOf(model[field], value[field])]));
}

export const expectAllOf = (model, value, hint = undefined) => expect(fieldsOf(model, value), hint).toEqual(model);
