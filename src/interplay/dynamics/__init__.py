"""What happens when players learn: one engine for every rule and every kind of game.

`simulate` checks its arguments into a `Plan`, and hands that to the driver that the rule names::

    game ──► Arena ─┐                 ┌─ flow.py, on the integrator in ode/ ─┐
    rule ──► Rule  ─┼─► Plan ─► Driver┤                                      ├─► Trajectory
    start, times ───┘                 └─ any other, such as round by round  ─┘

- **Blocks** (`blocks`). Every array in a hot loop is a *block*: C-ordered ``(rows, lanes)``, with a
  run in each lane, so that inner loops vectorise. `run_blocks` deals the runs out to threads in
  blocks of a fixed width, and owns progress and Ctrl-C. Lanes never influence each other.
  The hottest sums over rows are written for several lanes at once (`lanes`). Threads that get no
  block share the longest loops of one that is large (`crew`).
- **Routines** (`routine`). A `Routine` is a compiled function of blocks, bound to its data. Loops
  call it by an integer handle, so each loop is compiled and cached once, whatever it calls.
- **Arenas** (`arena`). An `Arena` is all that a driver knows of a game: a routine from strategies
  to payoffs, and which rows belong to which rule. A `Cohort` of populations that share a rule and
  an action count reaches that rule as one block, whose lanes are populations × runs.
- **Rules** (`rule`, `rules`). A `Rule` is frozen settings. It sees payoffs and never the game.
  Its ``driver`` says what runs it, and each driver has a base class for its rules.
- **Systems** (`ode`). The integrator knows only a `System`: a routine from states to velocities.
  Learning is one system, and running totals are another that wraps it.
- **Statistics** (`statistics`, `trajectory`). A driver returns the strategies and a `History`, from
  which `Trajectory` asks for a running mean when it is first read. Runs are deterministic, so a
  history can replay them, and statistics that nobody reads cost nothing.
- **Gradient play** (`gradient`) is for quadratic games, whose actions are vectors. It shares the
  blocks and the saved steps, and has no arena.
"""

lazy from . import rules as rules
