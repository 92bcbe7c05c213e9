// node netron_layout.mjs DAGRE_FILE GRAPH_JSON: prints the seconds that Netron's layout takes, with Netron's settings.
import { readFileSync } from 'node:fs';

const dagre = await import('data:text/javascript;base64,' + readFileSync(process.argv[2], 'base64'));
const { count, edges } = JSON.parse(readFileSync(process.argv[3]));
const boxes = Array.from({ length: count }, (_, index) => ({ v: `${index}`, width: 80, height: 24, parent: null }));
const links = edges.map(([from, to]) =>
    ({ v: `${from}`, w: `${to}`, minlen: 1, weight: 1, width: 0, height: 0, labeloffset: 10, labelpos: 'r' }));
const start = performance.now();
dagre.layout(boxes, links, { nodesep: 20, ranksep: 20, ranker: count > 3000 ? 'longest-path' : undefined }, {});
console.log((performance.now() - start) / 1000);
