/* An Uno in simavr: `board SKETCH.hex < inputs > serial`.
 *
 * The inputs are one record for each millisecond of the board's own time. The last record holds
 * until the process is stopped.
 */

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <simavr/avr_adc.h>
#include <simavr/avr_ioport.h>
#include <simavr/avr_uart.h>
#include <simavr/sim_avr.h>
#include <simavr/sim_hex.h>

enum { CLOCK_HZ = 16000000, SUPPLY_MV = 5000, D10 = 2, D11 = 3 };

static int serial;

static void send_byte(avr_irq_t *irq, uint32_t value, void *unused) {
  const uint8_t byte = value;
  if (write(serial, &byte, 1) != 1) exit(1);
}

static avr_cycle_count_t set_inputs(avr_t *avr, avr_cycle_count_t now, void *unused) {
  struct { int16_t millivolts, plus_is_off, minus_is_off; } record;
  if (fread(&record, sizeof record, 1, stdin) != 1) return 0;
  avr_raise_irq(avr_io_getirq(avr, AVR_IOCTL_ADC_GETIRQ, ADC_IRQ_ADC0), record.millivolts);
  avr_raise_irq(avr_io_getirq(avr, AVR_IOCTL_IOPORT_GETIRQ('B'), D10), record.plus_is_off);
  avr_raise_irq(avr_io_getirq(avr, AVR_IOCTL_IOPORT_GETIRQ('B'), D11), record.minus_is_off);
  return now + CLOCK_HZ / 1000;
}

int main(int count, char **arguments) {
  serial = dup(STDOUT_FILENO);
  dup2(STDERR_FILENO, STDOUT_FILENO); /* simavr prints its own messages there */
  uint32_t size, start, quiet = 0;
  const uint8_t *program = count == 2 ? read_ihex_file(arguments[1], &size, &start) : NULL;
  if (!program) return 2;

  avr_t *avr = avr_make_mcu_by_name("atmega328p");
  avr_init(avr);
  avr->frequency = CLOCK_HZ;
  avr->vcc = avr->avcc = SUPPLY_MV;
  memcpy(avr->flash + start, program, size);
  avr_ioctl(avr, AVR_IOCTL_UART_SET_FLAGS('0'), &quiet);
  avr_irq_register_notify(
      avr_io_getirq(avr, AVR_IOCTL_UART_GETIRQ('0'), UART_IRQ_OUTPUT), send_byte, NULL);
  avr_cycle_timer_register(avr, 1, set_inputs, NULL);

  while (avr_run(avr) != cpu_Crashed) {
  }
  return 1;
}
