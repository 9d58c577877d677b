/** A class that names a health, a state or a result sets `--tone`, and each part decides what to colour with it. */
export const STYLE = `
:root {
  color-scheme: light dark;
  --page: #f5f6f8; --card: #fff; --line: #dfe3e8; --text: #171c24; --muted: #586272;
  --green: #17753c; --red: #c4222f; --amber: #975a00; --blue: #1f5fd6; --violet: #7345c9;
  font: 15px/1.45 system-ui, -apple-system, "Segoe UI", Inter, sans-serif;
}
@media (prefers-color-scheme: dark) {
  :root {
    --page: #0e1116; --card: #171b22; --line: #2b323d; --text: #e4e8ee; --muted: #98a3b3;
    --green: #55c17f; --red: #ff7b81; --amber: #e8b04b; --blue: #74a7ff; --violet: #b79bff;
  }
}
.ok, .succeeded { --tone: var(--green) }
.stuck, .failing, .failed, .expired, .risky { --tone: var(--red) }
.overdue, .unknown, .abandoned { --tone: var(--amber) }
.running, .continued { --tone: var(--blue) }
.paused { --tone: var(--violet) }

* { box-sizing: border-box }
[hidden] { display: none !important }
body { --tone: var(--blue); margin: 0; background: var(--page); color: var(--text); font-variant-numeric: tabular-nums }
h1, h2, h3, p, ul, dl, dd { margin: 0; padding: 0; list-style: none; overflow-wrap: anywhere }
a { color: var(--blue) }
code, .key, .namespace { font: .9em ui-monospace, Menlo, Consolas, monospace }
time { white-space: nowrap }
.muted, dt, th, summary, .empty, .legend, .key { color: var(--muted) }
:focus-visible { outline: 2px solid var(--blue); outline-offset: 2px }

button, input { font: inherit; color: inherit; background: var(--card); border: 1px solid var(--line); border-radius: 7px; padding: 6px 12px; min-width: 0 }
button { flex: none; cursor: pointer; font-size: 14px; font-weight: 500; white-space: nowrap }
button:hover { border-color: var(--muted) }
button.risky { color: var(--tone) }
button.primary { background: var(--tone); border-color: var(--tone); color: var(--card) }

header, main { max-width: 1120px; margin: auto; padding: 14px 20px }
header { display: flex; flex-wrap: wrap; align-items: center; gap: 8px 10px }
main { display: grid; grid-template-columns: minmax(0, 1fr); gap: 12px; padding-bottom: 48px }
.brand { display: flex; align-items: center; gap: 7px; font-weight: 650; font-size: 17px }
.brand svg { width: 22px }
.namespace { padding: 2px 8px; border: 1px solid var(--line); border-radius: 6px; margin-right: auto; overflow-wrap: anywhere }
.as-of { font-size: 13px }

.summary, .heading { display: flex; flex-wrap: wrap; align-items: end; justify-content: space-between; gap: 6px 20px }
h1 { font-size: 25px; line-height: 1.25; letter-spacing: -.01em }
h1.ok { color: var(--tone) }
.heading { margin-top: 10px }
.heading h2 { font-size: 15px }
#search { width: 310px }
.tally, .legend, dl { display: flex; flex-wrap: wrap; gap: 2px 16px }
.tally { margin-top: 4px }
.tally b { color: var(--tone) }
.legend { font-size: 12px; column-gap: 12px }
.legend li::before { content: ""; display: inline-block; width: 9px; height: 9px; margin-right: 5px; border: 1px solid var(--tone); border-radius: 2px; background: var(--tone) }
.legend .running::before { background: none; border-style: dashed }
.legend .succeeded::before, rect.succeeded { opacity: .6 }

.cards { display: grid; grid-template-columns: minmax(0, 1fr); gap: 8px }
.card { display: grid; grid-template-columns: minmax(0, 1fr) auto 176px; gap: 2px 20px; padding: 12px 16px 10px; background: var(--card); border: 1px solid var(--line); border-radius: 10px }
.card:not(.ok) { border-color: color-mix(in srgb, var(--tone) 45%, var(--line)) }
.card.ok .about p { color: var(--muted) }
h3 { font-size: 16px; margin-bottom: 4px }
.badge, .state { font-size: 12px; font-weight: 650; color: var(--tone); vertical-align: 1px; white-space: nowrap }
.badge { padding: 2px 8px; margin-right: 4px; border-radius: 5px; text-transform: uppercase; letter-spacing: .04em; background: var(--tone); color: var(--card) }
.badge.ok { background: color-mix(in srgb, var(--tone) 12%, transparent); color: var(--tone) }
.state { margin-left: 4px; padding: 1px 8px; border: 1px solid; border-radius: 99px }
.about p { font-size: 14px }
dl { margin-top: 5px; font-size: 13px }
dt, dd { display: inline }
dt { margin-right: 5px }
.timeline { max-width: 100% }
rect { fill: var(--tone) }
rect.running, rect.expired { fill-opacity: .15; stroke: var(--tone); stroke-dasharray: 3 2 }
.actions { display: flex; align-items: start; justify-content: end; gap: 6px; grid-column: -2 }
.card.lock { display: block; border-color: var(--line) }
.holder { display: flex; align-items: center; justify-content: space-between; gap: 12px; margin-top: 6px; padding-top: 6px; border-top: 1px solid var(--line) }
details { grid-column: 1 / -1; font-size: 13px }
summary { cursor: pointer; width: fit-content }
.scroll { overflow-x: auto; margin: 6px 0 }
table { width: 100%; border-collapse: collapse; white-space: nowrap }
th, td { padding: 4px 16px 4px 0; text-align: left; font-weight: 400; border-bottom: 1px solid var(--line) }
td[class] { color: var(--tone); font-weight: 600 }

.notice { padding: 10px 14px; border: 1px solid var(--tone); border-radius: 8px; background: color-mix(in srgb, var(--tone) 9%, var(--card)) }
.look-up { --tone: var(--amber); display: flex; flex-wrap: wrap; gap: 8px }
.look-up p { width: 100% }
.empty { padding: 40px 0; text-align: center }
.panel, dialog { width: min(460px, 100%); padding: 22px; background: var(--card); color: inherit; border: 1px solid var(--line); border-radius: 12px }
.panel { margin: 10vh auto }
.panel, dialog form { display: grid; gap: 10px }
dialog h2 { font-size: 18px }
dialog .actions { grid-column: 1 }
dialog::backdrop { background: #0009 }

@media (max-width: 720px) {
  header, main { padding-inline: 12px }
  .as-of { order: 1; flex: 1 0 190px }
  #refresh { order: 2 }
  h1 { font-size: 21px }
  #search { width: 100%; font-size: 16px }
  button { min-height: 40px; padding-inline: 10px }
  summary { padding: 6px 0 }
  .card { grid-template-columns: minmax(0, 1fr) auto; gap: 6px 10px; padding-inline: 12px }
  .about { grid-column: 1 / -1 }
}
`;
