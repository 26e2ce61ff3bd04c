// What a newer surface (see surface.ts) takes away from an older one. A break has `what`, for
// people, and the `names` that its upgrade step must give.

const FLOORS = ["minimum", "exclusiveMinimum", "minLength", "minItems", "minProperties"];
const CEILINGS = ["maximum", "exclusiveMaximum", "maxLength", "maxItems", "maxProperties"];
const FORMS = ["pattern", "format", "multipleOf"];

const refName = (schema) => schema.$ref?.split("/").at(-1);
const valuesOf = (schema) => schema.enum ?? ("const" in schema ? [schema.const] : undefined);
const fits = (type, within) => !within || type === within || (type === "integer" && within === "number");

function merged(a, b) {
  const properties = { ...a.properties, ...b.properties };
  return { ...a, ...b, properties, required: [...(a.required ?? []), ...(b.required ?? [])] };
}

/** A schema as a list of alternatives, each of one type and with no reference at its top. */
function branchesOf(schema, named) {
  const { $ref, anyOf, oneOf, allOf, ...rest } = schema;
  if ($ref) return branchesOf(named[refName(schema)], named);
  if (anyOf ?? oneOf) return (anyOf ?? oneOf).flatMap((each) => branchesOf(each, named));
  if (allOf)
    return allOf
      .map((part) => branchesOf(part, named))
      .reduce((all, part) => all.flatMap((a) => part.map((b) => merged(a, b))));
  return [rest.type].flat().map((type) => ({ ...rest, type }));
}

/** A break at a place, or at something inside it. */
function breakAt({ owner, path }, what, inner) {
  const fields = path.filter((key) => !/\/|^\d+$|^body$/.test(key));
  return {
    what: `${[owner, ...(fields.length > 0 ? [fields.join(".")] : [])].join(": ")} ${what}`,
    names: [...new Set([owner.replace(/^[A-Z]+ \//, "/"), ...fields.slice(-1), ...(inner ? [inner] : [])])],
  };
}

const inside = (place, key) => ({ ...place, path: [...place.path, key] });

function tighterLimits(was, is) {
  return [
    ...FLOORS.filter((key) => is[key] > (was[key] ?? -Infinity)),
    ...CEILINGS.filter((key) => is[key] < (was[key] ?? Infinity)),
    ...FORMS.filter((key) => key in is && is[key] !== was[key]),
    ...(is.enum && !valuesOf(was) ? ["enum"] : []),
    ...(is.additionalProperties === false && was.additionalProperties !== false ? ["list of keys"] : []),
  ];
}

function compareBranch(was, is, place) {
  const { isInput } = place;
  if (!(isInput ? fits(was.type, is.type) : fits(is.type, was.type)))
    return [breakAt(place, "has another type")];
  const lost = (valuesOf(was) ?? []).filter((value) => valuesOf(is)?.includes(value) === false);
  const [more, fewer] = isInput ? [is, was] : [was, is];
  const changedNeed = (more.required ?? []).filter(
    (key) => !fewer.required?.includes(key) && key in (is.properties ?? {}),
  );
  const parts = ["items", "additionalProperties", "propertyNames", "contentSchema"];
  return [
    ...lost.map((value) => breakAt(place, `has lost the value ${value}`, String(value))),
    ...(isInput ? tighterLimits(was, is) : []).map((key) => breakAt(place, `has a tighter ${key}`)),
    ...changedNeed.map((key) => breakAt(inside(place, key), isInput ? "is now required" : "is now optional")),
    ...Object.entries(was.properties ?? {}).flatMap(([key, schema]) =>
      compare(schema, is.properties?.[key], inside(place, key)),
    ),
    ...parts
      .filter((key) => typeof is[key] === "object" && typeof was[key] === "object")
      .flatMap((key) => compare(was[key], is[key], place)),
  ];
}

/** How many of an alternative's constants, such as its `type` field, another one lacks. */
const distance = (was, is) =>
  Number(was.type !== is.type) +
  Object.entries(was.properties ?? {}).filter(
    ([key, field]) =>
      valuesOf(field)?.length === 1 && !valuesOf(is.properties?.[key] ?? {})?.includes(valuesOf(field)[0]),
  ).length;

function compare(was, is, given) {
  if (!is) return [breakAt(given, "is gone")];
  // A named schema answers for itself, however many routes use it.
  const name = refName(was);
  if (given.within.includes(name)) return [];
  const place = name ? { ...given, owner: name, path: [], within: [...given.within, name] } : given;
  const [before, after] = [branchesOf(was, place.before), branchesOf(is, place.after)];
  const isNewType = ({ type }) => !before.some((branch) => fits(type, branch.type));
  if (!place.isInput && after.some(isNewType)) return [breakAt(given, "has another type")];
  // An answer that is no longer null breaks nobody.
  const kept = before.filter(({ type }) => place.isInput || type !== "null");
  return kept.flatMap((branch) => {
    const nearest = Math.min(...after.map((each) => distance(branch, each)));
    return after
      .filter((each) => distance(branch, each) === nearest)
      .map((each) => compareBranch(branch, each, place))
      .sort((a, b) => a.length - b.length)[0];
  });
}

export function findBreaks(before, after) {
  const { schemas, ...parts } = before;
  const all = Object.entries(parts).flatMap(([part, entries]) =>
    Object.entries(entries).flatMap(([owner, schema]) => {
      const named = { before: schemas, after: after.schemas, within: [] };
      return compare(schema, after[part][owner], {
        ...named,
        owner,
        path: [],
        isInput: part !== "responses",
      });
    }),
  );
  return [...new Map(all.map((each) => [each.what, each])).values()];
}

/** The code in each entry under "Upgrading", for the versions after `release`. */
function upgradeSteps(changelog, release) {
  const [newer] = changelog.split(new RegExp(`^## ${release.replaceAll(".", "\\.")}\\b`, "m"));
  return newer
    .split(/^(?=#+ )/m)
    .filter((section) => /^#+ Upgrading\n/.test(section))
    .flatMap((section) => section.split(/^- /m))
    .map((entry) => (entry.match(/`[^`]+`/g) ?? []).join(" "));
}

const mentions = (code, name) =>
  new RegExp(`(?<![\\w-])${name.replace(/[^\w ]/g, "\\$&")}(?![\\w/-])`).test(code);

/** The breaks for which the changelog gives no upgrade step, each with what that step must name. */
export function unexplained(breaks, changelog, release) {
  const steps = upgradeSteps(changelog, release);
  return breaks
    .map(({ what, names }) => ({ what, names: names.filter((name) => !name.startsWith("argument ")) }))
    .filter(({ names }) => !steps.some((step) => names.every((name) => mentions(step, name))))
    .map(({ what, names }) => `${what}. Undo that, or name \`${names.join("` and `")}\` in an upgrade step.`);
}
