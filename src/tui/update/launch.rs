//! Picks, changes and saves the settings on the screen of the launch.

use std::path::PathBuf;

use crate::load::{Field, Project};
use crate::model::base_name;
use crate::session::{Analysed, Input, Session};
use crate::tui::keys::Action;
use crate::tui::launch_rows;
use crate::tui::state::{KernelScreen, PromptKind, Screen, State};

/// Tells whether it has taken the action. Any other leaves this screen.
pub fn act(state: &mut State, action: Action) -> bool {
    const PAGE: usize = 10;
    let Some(kernel) = state.view.as_ref().map(|it| it.kernel.clone()) else {
        return false;
    };
    let rows = launch_rows::of(&kernel);
    let count =
        rows.len() + usize::from(!launch_rows::edits_of(&kernel, &state.session).is_empty());
    let selected = state.launch_row.min(count - 1);
    match (action, rows.get(selected)) {
        (Action::Move(motion), _) => state.launch_row = motion.apply(selected, count, PAGE),
        (Action::Follow, Some(row)) => {
            state.open_prompt(PromptKind::Launch(row.field), String::new())
        }
        (Action::Follow, None) => {
            let outcome = save(&kernel, &mut state.session);
            state.tell(outcome);
        }
        _ => {
            state.screen = Screen::Kernel(KernelScreen::Panes);
            return matches!(action, Action::Launch | Action::Cancel);
        }
    }
    true
}

pub fn submit(state: &mut State, field: Field, text: &str) -> Result<(), String> {
    let Some(view) = &state.view else {
        return Ok(());
    };
    let mut edits = launch_rows::edits_of(&view.kernel, &state.session);
    edits.set(field, text)?;
    state
        .session
        .edit_launch(base_name(&view.kernel.entry.name), edits);
    state.picker.fill(&state.session);
    Ok(())
}

/// Gives what to tell the user.
fn save(kernel: &Analysed, session: &mut Session) -> String {
    let settings = session.settings();
    let project = session.project();
    let project = project.as_deref();
    let folder = match &settings.input {
        Input::Path(path) if path.is_file() => path.parent().map(PathBuf::from),
        Input::Path(_) | Input::Fixed { .. } => None,
    };
    let path = project.map_or_else(
        || folder.unwrap_or_default().join(Project::FILE_NAME),
        |it| it.path.clone(),
    );
    let table = project.and_then(|it| it.table_for(&kernel.entry.name));
    let name = table.map_or_else(|| base_name(&kernel.entry.name), |it| it.name.clone());
    let declared = &kernel.analysis().kernel.resources.declared;
    let edits = launch_rows::edits_of(kernel, session);
    match edits.save(&path, &name, declared) {
        Ok(()) => {
            session.note_saved_launch(base_name(&kernel.entry.name), edits);
            format!("Saved to {}.", path.display())
        }
        Err(problem) => format!("Not saved: {}: {problem}", path.display()),
    }
}
