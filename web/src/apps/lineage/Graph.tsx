import { Graph as Layout, layout } from "@dagrejs/dagre";
import { useEffect, useMemo, useRef, useState } from "react";

export interface Node {
  id: string;
  name: string;
  kind: string;
  materialized?: string | null;
}

export interface Subgraph {
  nodes: Node[];
  edges: { source: string; target: string }[];
}

interface Point {
  x: number;
  y: number;
}

const HEIGHT = 48;
const widthOf = (node: Node) => Math.min(Math.max(node.name.length * 7.6 + 28, 120), 330);

function arrange({ nodes, edges }: Subgraph) {
  const graph = new Layout().setGraph({
    rankdir: "LR",
    nodesep: 14,
    ranksep: 56,
    edgesep: 8,
    marginx: 24,
    marginy: 24,
  });
  for (const node of nodes) graph.setNode(node.id, { width: widthOf(node), height: HEIGHT });
  for (const { source, target } of edges) graph.setEdge(source, target, {});
  layout(graph);
  const { width = 0, height = 0 } = graph.graph();
  const boxes = new Map(
    nodes.map((node) => [
      node.id,
      { ...node, ...(graph.node(node.id) as Point), width: widthOf(node) },
    ]),
  );
  const paths = edges.flatMap(({ source, target }) => {
    const [from, to] = [boxes.get(source), boxes.get(target)];
    if (!from || !to) return [];
    // Between neighbouring ranks a plain curve is tidier than the layout's own bend.
    const bends = (graph.edge(source, target).points as Point[]).slice(2, -2);
    let last = { x: from.x + from.width / 2, y: from.y };
    let path = `M${last.x},${last.y}`;
    for (const next of [...bends, { x: to.x - to.width / 2 - 5, y: to.y }]) {
      const middle = (last.x + next.x) / 2;
      path += `C${middle},${last.y} ${middle},${next.y} ${next.x},${next.y}`;
      last = next;
    }
    return { from: from.name, to: to.name, path };
  });
  return { width, height, boxes: [...boxes.values()], paths };
}

/** With `traced`, the columns of each model on a column's way, the rest fades. */
export function Graph({
  subgraph,
  selected,
  traced,
  onSelect,
}: {
  subgraph: Subgraph;
  selected: string;
  traced?: Map<string, Set<string>>;
  onSelect: (name: string) => void;
}) {
  const { width, height, boxes, paths } = useMemo(() => arrange(subgraph), [subgraph]);
  const [zoom, setZoom] = useState(1);
  const frame = useRef<HTMLDivElement>(null);
  const fit = () =>
    Math.min(
      1,
      ((frame.current?.clientWidth ?? width) - 2) / width,
      ((frame.current?.clientHeight ?? height) - 2) / height,
    );
  useEffect(() => setZoom(Math.max(fit(), 0.7)), [subgraph]);
  useEffect(() => {
    const box = boxes.find(({ name }) => name === selected);
    if (box && frame.current)
      frame.current.scrollTo(
        box.x * zoom - frame.current.clientWidth / 2,
        box.y * zoom - frame.current.clientHeight / 2,
      );
  }, [subgraph, zoom]);
  return (
    <div className="graph">
      <div
        className="viewport"
        ref={frame}
        onPointerMove={(event) =>
          event.buttons === 1 &&
          event.pointerType === "mouse" &&
          frame.current?.scrollBy(-event.movementX, -event.movementY)
        }
      >
        <div style={{ width: width * zoom, height: height * zoom }}>
          <div className="canvas" style={{ width, height, transform: `scale(${zoom})` }}>
            <svg width={width} height={height} aria-hidden>
              <marker
                id="arrow"
                viewBox="0 0 6 6"
                refX="1"
                refY="3"
                markerWidth="6"
                markerHeight="6"
                markerUnits="userSpaceOnUse"
                orient="auto"
              >
                <path d="M0,0L6,3L0,6z" />
              </marker>
              {paths.map(({ from, to, path }, at) => (
                <path
                  key={at}
                  d={path}
                  markerEnd="url(#arrow)"
                  className={
                    (traced ? traced.has(from) && traced.has(to) : [from, to].includes(selected))
                      ? "edge near"
                      : "edge"
                  }
                />
              ))}
            </svg>
            {boxes.map(({ id, name, kind, materialized, x, y, width: own }) => (
              <button
                key={id}
                className={`node ${kind} ${traced && !traced.has(name) ? "faded" : ""}`}
                aria-pressed={name === selected}
                title={name}
                style={{ left: x - own / 2, top: y - HEIGHT / 2, width: own, height: HEIGHT }}
                onClick={() => onSelect(name)}
              >
                <strong>{name}</strong>
                <span>
                  {[...(traced?.get(name) ?? [])].join(", ") ||
                    (kind === "model" && materialized) ||
                    kind}
                </span>
              </button>
            ))}
          </div>
        </div>
      </div>
      <div className="row zoom">
        <button
          className="button"
          aria-label="Zoom out"
          onClick={() => setZoom(Math.max(zoom / 1.25, 0.1))}
        >
          −
        </button>
        <button
          className="button"
          aria-label="Zoom in"
          onClick={() => setZoom(Math.min(zoom * 1.25, 2))}
        >
          +
        </button>
        <button className="button" onClick={() => setZoom(fit())}>
          Fit
        </button>
      </div>
    </div>
  );
}
