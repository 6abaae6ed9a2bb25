// Wires between blocks: interrupt lines, enables and pulses. Free of SystemC.
//
// Unlike an sc_signal, a wire delivers at once, within the call that drives it, so that nothing
// depends on the order of processes in a delta cycle.
#pragma once

#include <functional>
#include <utility>
#include <vector>

namespace maia {

template <class T>
class Output;

template <class T>
class Input {
public:
    /// `unconnected` is the value for as long as no output is connected.
    explicit Input(T unconnected = {}) : value_(unconnected) {}

    Input(const Input&) = delete;
    Input& operator=(const Input&) = delete;

    T get() const { return value_; }
    void on_change(std::function<void()> handler) { handler_ = std::move(handler); }

private:
    friend class Output<T>;

    T value_;
    std::function<void()> handler_;
};

/// Holds a level. Its owner derives that from declared state, in `drive_outputs`.
template <class T>
class Output {
public:
    explicit Output(T initial = {}) : value_(initial) {}

    Output(const Output&) = delete;
    Output& operator=(const Output&) = delete;

    void connect(Input<T>& input) {
        input.value_ = value_;
        inputs_.push_back(&input);
    }

    T get() const { return value_; }

    void set(T value) {
        if (value == value_) {
            return;
        }
        value_ = value;
        for (Input<T>* input : inputs_) {
            input->value_ = value_;
            if (input->handler_) {
                input->handler_();
            }
        }
    }

private:
    T value_;
    std::vector<Input<T>*> inputs_;
};

using IrqIn = Input<bool>;
using IrqOut = Output<bool>;

/// Receives a strobe and the values that are valid with it.
template <class... Values>
class PulseIn {
public:
    void on_pulse(std::function<void(Values...)> handler) { handler_ = std::move(handler); }
    void receive(Values... values) const { handler_(values...); }

private:
    std::function<void(Values...)> handler_;
};

template <class... Values>
class PulseOut {
public:
    void connect(const PulseIn<Values...>& input) { inputs_.push_back(&input); }

    void pulse(Values... values) const {
        for (const auto* input : inputs_) {
            input->receive(values...);
        }
    }

private:
    std::vector<const PulseIn<Values...>*> inputs_;
};

}  // namespace maia
