//! The control-flow graph for Graphviz.

use crate::analysis::Analysis;
use crate::analysis::flow::cfg::Reach;
use crate::isa;
use crate::model::{BlockId, FlowKind, demangle};
use crate::words::kernel::loop_title;
use crate::words::text::printable;

/// Ends a line of a label, and aligns that line to the left.
const LINE_END: &str = "\\l";

/// A box for each block. What may never run is dashed, and calls are dotted.
pub fn graph(analysis: &Analysis) -> String {
    let kernel = &analysis.kernel;
    let title = escape(&demangle(&kernel.name));
    let mut lines = vec![
        format!("digraph \"{}\" {{", escape(&kernel.name)),
        format!("  label=\"{title}\"; labelloc=t;"),
        "  node [shape=box, fontname=monospace];".into(),
    ];
    for (id, block) in analysis.cfg.blocks.iter_enumerated() {
        let label = block_label(analysis, id);
        let node_style = if block.reach == Reach::Reachable {
            ""
        } else {
            ", style=dashed"
        };
        lines.push(format!("  bb{id} [label=\"{label}\"{node_style}];"));

        let edges_are_guessed = kernel.insts[block.last()].flow.kind == FlowKind::HiddenTable;
        let edge_style = if edges_are_guessed {
            " [style=dashed]"
        } else {
            ""
        };
        for succ in &block.succs {
            lines.push(format!("  bb{id} -> bb{succ}{edge_style};"));
        }
        if let Some(callee) = block.callee {
            lines.push(format!(
                "  bb{id} -> bb{callee} [style=dotted, label=call];"
            ));
        }
    }
    lines.push("}\n".into());
    lines.join("\n")
}

/// A heading with the block's pressure and the loop that it heads, and then its instructions.
fn block_label(analysis: &Analysis, id: BlockId) -> String {
    let kernel = &analysis.kernel;
    let mut heading = format!("bb{id}: {} live", analysis.liveness.block_pressure[id].live);
    if let Some(innermost) = analysis.loops.innermost(id)
        && analysis.loops.all[innermost].header == id
    {
        heading += &format!(", {}", loop_title(analysis, innermost));
    }
    let mut label = escape(&heading) + LINE_END;
    for at in analysis.cfg.blocks[id].insts {
        let row = format!("{}  {}", kernel.addr_text(at), isa::shown_text(kernel, at));
        label += &escape(&row);
        label += LINE_END;
    }
    label
}

/// For use between double quotes, where a backslash starts an escape and `&` an entity.
fn escape(text: &str) -> String {
    printable(text)
        .replace('\\', "\\\\")
        .replace('"', "\\\"")
        .replace('&', "&amp;")
}
