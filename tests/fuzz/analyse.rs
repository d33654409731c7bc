//! What every target does with a kernel that it has read.

use cubinscope::diff::Diff;
use cubinscope::explain::findings::Listed;
use cubinscope::isa;
use cubinscope::report::subject::Subject;
use cubinscope::report::{json, listing};

pub fn and_print(subject: &mut Subject) {
    json::dump(subject);
    listing::dump(subject, Listed::All);
    let analysis = &subject.analysis;
    for at in analysis.kernel.insts.indices() {
        isa::explain(&analysis.kernel, at);
    }
    Diff::of(analysis, analysis);
}
