// Takes each descriptor through its steps: fetch, check, wait, run, signal. It follows chains, and
// makes all its own accesses as small jobs for the mover.
module maia_queue_sequencer
  import maia_address_pkg::*;
  import maia_descriptor_pkg::*;
  import maia_dma_pkg::*;
  import maia_queue_pkg::*;
  import maia_trace_pkg::*;
(
    input logic  clk,
    input logic  rst_n,
    input unit_t unit,

    input  settings_t settings,
    input  logic      flush,
    output progress_t progress,
    output logic      raise_done,
    output logic      raise_error,
    output logic      is_still,  // nothing changes until an input or the mover does

    input logic        wakes,
    input handle_t     woken,
    input logic [63:0] open_contexts,

    output logic       start,
    output job_t       job,
    output logic       stop,
    input  logic       mover_is_busy,
    input  outcome_t   outcome,
    input  job_bytes_t bytes_written,
    input  beat_t      loaded,
    output logic       next_beat,

    output logic   traces,
    output queue_t trace
);

  localparam int unsigned SLOTS = 3;  // of waits, and of signals
  localparam int unsigned MOST_CHAINS = 4;
  localparam int unsigned DESCRIPTOR_BYTES = $bits(descriptor_t) / 8;
  localparam job_bytes_t TRACE_EVERY = 'h10000;

  typedef enum logic [3:0] {
    IDLE,
    FETCH,
    UNLOAD,
    DECODE,
    LOOK,
    BLOCKED,
    TAKE,
    GIVE_BACK,
    RUN,
    SIGNAL,
    ADVANCE,
    FAIL,
    HALT,
    HALTED
  } state_e;

  // A chain that is being run: its place in its list, and what it needs once that has ended.
  typedef struct packed {
    address_t first;
    logic [31:0] length, index, repeats_left;
    logic [31:0] fetch_context, run_context;
    address_t address;
    logic [31:0] tag, key;
    flags_t flags;
    semaphore_use_t [SLOTS-1:0] signals;
  } chain_t;

  state_e state;
  descriptor_t descriptor;
  logic [31:0] head, context_;
  address_t current, error_address;
  queue_error_e error;

  chain_t chains[MOST_CHAINS];
  logic [2:0] depth;
  wire [1:0] innermost = depth[1:0] - 2'd1;
  wire chain_t chain = chains[innermost];

  logic [1:0] slot;  // the wait or the signal in hand, or the beat of a descriptor
  logic has_asked;  // whether the mover has the job of this state and slot
  logic was_woken;
  job_bytes_t bytes_traced;

  // ---- The descriptor

  logic check_is_done, moves_nothing;
  queue_error_e flaw;
  logic [3:0] element_bytes;

  maia_dma_checker operation_checker (
      .clk,
      .enable(state == DECODE),
      .descriptor,
      .is_done(check_is_done),
      .error(flaw),
      .is_empty(moves_nothing),
      .element_bytes
  );

  wire is_chain = descriptor.opcode == OPCODE_CHAIN;
  wire has_operation = !is_chain && descriptor.opcode != OPCODE_NOP;
  wire [31:0] inherited_context = depth == 0 ? settings.context_ : chain.run_context;
  wire is_cancelled = (context_ >= $bits(open_contexts) || !open_contexts[context_[5:0]]) &&
      !(state inside {IDLE, ADVANCE, FAIL, HALT, HALTED});

  // What only the TTU and the TVP use is reserved in all other descriptors.
  function automatic logic reserved_fields_are_zero();
    return descriptor.flags.reserved_1 == '0 && descriptor.mode.reserved_3 == '0 &&
        descriptor.reserved == '0 && (descriptor.opcode >= OPCODE_MATMUL ||
        {descriptor.mode.causal, descriptor.second_type, descriptor.second_lane} == '0 &&
        descriptor.second == '0);
  endfunction

  // A semaphore may stand in more than one wait.
  function automatic logic [33:0] amount_needed(handle_t handle);
    logic [33:0] amount = 0;
    for (int s = 0; s < SLOTS; s++) begin
      if (descriptor.waits[s].semaphore_ == handle) amount += 34'(descriptor.waits[s].amount);
    end
    return amount;
  endfunction

  // The first wait on a synchronizer that is not this queue's own, or SLOTS.
  function automatic logic [1:0] foreign_wait();
    for (int s = 0; s < SLOTS; s++) begin
      unit_t owner = descriptor.waits[s].semaphore_[31-:$bits(unit_t)];
      if (descriptor.waits[s].amount != 0 && !is_at_or_above(owner, unit)) return 2'(s);
    end
    return 2'(SLOTS);
  endfunction

  // ---- The mover's job

  wire is_past_slots = slot == 2'(SLOTS);
  wire semaphore_use_t in_slot = is_past_slots ? '0 :
      state == SIGNAL ? descriptor.signals[slot] : descriptor.waits[slot];

  logic wants_job;

  always_comb begin
    job = '{
        shape: {AXES{32'd1}},
        element_bytes: 4,
        pattern: 64'(in_slot.amount),
        user: '{descriptor.key, context_[15:0]},
        default: '0
    };
    wants_job = in_slot.amount != 0;
    unique case (state)
      FETCH: begin
        wants_job = 1'b1;
        job.reads = 1'b1;
        job.source.address = current;
        job.source.stride[AXES-1] = 4;
        job.shape[AXES-1] = DESCRIPTOR_BYTES / 4;
      end
      LOOK: begin
        job.reads = 1'b1;
        job.source.address = semaphore_register(in_slot.semaphore_, maia_sync_pkg::COUNT_OFFSET);
      end
      TAKE, GIVE_BACK, SIGNAL: begin
        job.writes = 1'b1;
        job.destination.address = semaphore_register(
            in_slot.semaphore_,
            state == TAKE ? maia_sync_pkg::TAKE_OFFSET : maia_sync_pkg::ADD_OFFSET
        );
      end
      RUN: begin
        wants_job = has_operation && !moves_nothing;
        job.reads = descriptor.opcode == OPCODE_COPY;
        job.writes = 1'b1;
        job.source = descriptor.source;
        job.destination = descriptor.destination;
        job.shape = descriptor.shape;
        job.element_bytes = element_bytes;
        job.pattern = descriptor.pattern;
      end
      default: wants_job = 1'b0;
    endcase
  end

  // Whether the state may go on: its job has ended, or it has none.
  wire is_served = !wants_job || has_asked && !mover_is_busy;
  wire has_failed = wants_job && is_served && outcome.failed;

  assign stop = flush || is_cancelled;
  assign next_beat = state == UNLOAD;

  function automatic queue_error_e error_of(queue_error_e bus_error);
    unique case (outcome.cause)
      CAUSE_OUT_OF_REACH: return QUEUE_ERROR_REACH;
      CAUSE_FORBIDDEN: return QUEUE_ERROR_FORBIDDEN;
      CAUSE_POISON: return QUEUE_ERROR_POISON;
      default: return bus_error;
    endcase
  endfunction

  // ---- What software sees

  always_comb begin
    progress = '{
        QUEUE_STATE_RUNNING, QUEUE_ERROR_NONE, head, current, error_address, descriptor.tag
    };
    unique case (state)
      IDLE: progress.state = QUEUE_STATE_IDLE;
      FETCH, UNLOAD, DECODE: progress.state = QUEUE_STATE_FETCHING;
      LOOK, BLOCKED, TAKE, GIVE_BACK: progress.state = QUEUE_STATE_WAITING;
      SIGNAL, ADVANCE: progress.state = QUEUE_STATE_SIGNALLING;
      HALTED: {progress.state, progress.error} = {QUEUE_STATE_HALTED, error};
      default: ;
    endcase
  end

  wire has_work = depth != 0 || head != settings.doorbell;

  assign raise_done = state == ADVANCE && descriptor.flags.interrupt && !flush;
  assign raise_error = state == HALT && !flush;
  assign is_still = !traces && !is_cancelled && ((wants_job || state == FAIL) && mover_is_busy ||
      state == IDLE && !has_work || state == BLOCKED && !was_woken || state == HALTED);

  // ---- The steps

  task automatic enter(state_e next);
    state <= next;
    slot <= 0;
    has_asked <= 1'b0;
  endtask

  task automatic move_to_slot(logic [1:0] next);
    slot <= next;
    has_asked <= 1'b0;
  endtask

  task automatic fail(queue_error_e why, address_t where);
    enter(FAIL);
    error <= why;
    error_address <= where;
  endtask

  task automatic tell(trace_step_e step, logic [55:0] value = '0);
    traces <= 1'b1;
    trace <= '{step: step, value: value};
  endtask

  task automatic begin_fetch();
    logic [31:0] index = depth == 0 ? head & settings.ring_entries - 1 : chain.index;
    enter(FETCH);
    current <= (depth == 0 ? settings.ring_base : chain.first) + 64'(index) * 64'(DESCRIPTOR_BYTES);
    context_ <= depth == 0 ? 0 : chain.fetch_context;
    descriptor <= '0;
    tell(TRACE_STEP_FETCHING, depth == 0 ? 0 : 56'(chain.fetch_context));
  endtask

  task automatic decode();
    logic [1:0] foreign = foreign_wait();
    if (!reserved_fields_are_zero()) begin
      fail(QUEUE_ERROR_RESERVED, current);
    end else if (foreign != 2'(SLOTS)) begin
      fail(QUEUE_ERROR_WAIT,
           semaphore_register(descriptor.waits[foreign].semaphore_, maia_sync_pkg::COUNT_OFFSET));
    end else if (is_chain && depth == 3'(MOST_CHAINS)) begin
      fail(QUEUE_ERROR_NESTING, current);
    end else if (has_operation && flaw != QUEUE_ERROR_NONE) begin
      fail(flaw, current);
    end else begin
      enter(LOOK);
    end
  endtask

  task automatic run();
    if (has_failed) begin
      fail(error_of(outcome.was_write ? QUEUE_ERROR_WRITE : QUEUE_ERROR_READ), outcome.address);
    end else if (is_chain && descriptor.shape[0] != 0 && descriptor.shape[1] != 0) begin
      enter(IDLE);
      depth <= depth + 1;
      chains[depth[1:0]] <= '{
          first: descriptor.source.address,
          length: descriptor.shape[0],
          index: 0,
          repeats_left: descriptor.shape[1] - 1,
          fetch_context: inherited_context,
          run_context: context_,
          address: current,
          tag: descriptor.tag,
          key: descriptor.key,
          flags: descriptor.flags,
          signals: descriptor.signals
      };
    end else if (is_served) begin
      enter(SIGNAL);
    end
    if (has_asked && !start && bytes_written - bytes_traced >= (is_served ? 1 : TRACE_EVERY)) begin
      bytes_traced <= bytes_written;
      tell(TRACE_STEP_MOVED, 56'(bytes_written) - 56'(bytes_traced));
    end
  endtask

  // Moves on in the ring or in a list. At a list's end, its chain has signals still to send.
  task automatic advance();
    enter(IDLE);
    if (depth == 0) begin
      head <= head + 1;
    end else if (chain.index != chain.length - 1) begin
      chains[innermost].index <= chain.index + 1;
    end else if (chain.repeats_left != 0) begin
      chains[innermost].index <= 0;
      chains[innermost].repeats_left <= chain.repeats_left - 1;
    end else begin
      enter(SIGNAL);
      depth <= depth - 1;
      current <= chain.address;
      context_ <= chain.run_context;
      descriptor.tag <= chain.tag;
      descriptor.key <= chain.key;
      descriptor.flags <= chain.flags;
      descriptor.signals <= chain.signals;
      tell(TRACE_STEP_RESUMED);
    end
  endtask

  always_ff @(posedge clk or negedge rst_n) begin
    if (!rst_n) begin
      enter(IDLE);
      error <= QUEUE_ERROR_NONE;
      descriptor <= '0;
      {head, current, error_address} <= {HEAD_RESET, CURRENT_RESET, ERROR_ADDRESS_RESET};
      {context_, depth, was_woken, bytes_traced, start, traces, trace} <= '0;
    end else begin
      traces <= 1'b0;
      start <= wants_job && !has_asked && !mover_is_busy && !stop;
      if (wants_job && !mover_is_busy) has_asked <= 1'b1;

      // A signal that comes while a count is on its way must not be missed.
      if (wakes) was_woken <= was_woken || amount_needed(woken) != 0;
      else if (state == LOOK && slot == 0 && !has_asked) was_woken <= 1'b0;

      if (flush) begin
        enter(IDLE);
        depth <= 0;
        head <= settings.doorbell;
        tell(TRACE_STEP_FLUSHED);
      end else if (is_cancelled) begin
        fail(QUEUE_ERROR_CLOSED, current);
      end else begin
        unique case (state)
          IDLE: if (has_work) begin_fetch();

          FETCH:
          if (has_failed) fail(error_of(QUEUE_ERROR_FETCH), current);
          else if (is_served) enter(UNLOAD);

          UNLOAD: begin
            descriptor[$bits(beat_t)*slot+:$bits(beat_t)] <= loaded;
            slot <= slot + 1;
            if (slot == 2'(DESCRIPTOR_BYTES / BEAT_BYTES - 1)) begin
              enter(DECODE);
              context_ <= inherited_context != 0 ? inherited_context : 32'(descriptor.context_);
              tell(TRACE_STEP_FETCHED, current[55:0]);
            end
          end

          DECODE: if (check_is_done || !has_operation) decode();

          LOOK:
          if (is_past_slots) begin
            enter(TAKE);
          end else if (has_failed) begin
            fail(error_of(QUEUE_ERROR_WAIT), outcome.address);
          end else if (wants_job && is_served &&
                       34'(loaded[31:0]) < amount_needed(in_slot.semaphore_)) begin
            enter(BLOCKED);
            tell(TRACE_STEP_BLOCKED);
          end else if (is_served) begin
            move_to_slot(slot + 1);
          end

          BLOCKED: if (was_woken) enter(LOOK);

          // Another queue may have come between the look and the take.
          TAKE:
          if (is_past_slots) begin
            enter(RUN);
            bytes_traced <= 0;
            tell(TRACE_STEP_STARTED);
          end else if (has_failed) begin
            state <= GIVE_BACK;
            move_to_slot(slot - 1);
          end else if (is_served) begin
            move_to_slot(slot + 1);
          end

          GIVE_BACK:
          if (is_past_slots) enter(LOOK);
          else if (is_served) move_to_slot(slot - 1);

          RUN: run();

          SIGNAL:
          if (is_past_slots) begin
            enter(ADVANCE);
            tell(TRACE_STEP_COMPLETED);
          end else if (has_failed) begin
            fail(error_of(QUEUE_ERROR_POST), outcome.address);
          end else if (is_served) begin
            move_to_slot(slot + 1);
          end

          ADVANCE: advance();

          FAIL:
          if (!mover_is_busy) begin
            enter(HALT);
            tell(TRACE_STEP_FAILING, error_address[55:0]);
          end

          HALT: begin
            enter(HALTED);
            tell(TRACE_STEP_HALTED, 56'(error));
          end

          default: ;
        endcase
      end
    end
  end

endmodule
