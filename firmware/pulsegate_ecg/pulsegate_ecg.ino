// ECG front end: an AD8232 on an ATmega328P board such as an Uno or a Nano.
// Sends "counter,value,lead_off" 250 times a second at 115200 baud.

#include <Arduino.h>

const uint8_t SIGNAL_PIN = A0, LEAD_OFF_PLUS_PIN = 10, LEAD_OFF_MINUS_PIN = 11;
const uint16_t RATE_HZ = 250;

volatile uint16_t ticks = 0;

ISR(TIMER1_COMPA_vect) { ticks++; }

void setup() {
  Serial.begin(115200);
  // A loose wire then reads as a lead that is off.
  pinMode(LEAD_OFF_PLUS_PIN, INPUT_PULLUP);
  pinMode(LEAD_OFF_MINUS_PIN, INPUT_PULLUP);
  TCCR1A = 0;
  TCCR1B = _BV(WGM12) | _BV(CS11);  // restart at OCR1A, counting the clock divided by 8
  OCR1A = F_CPU / 8 / RATE_HZ - 1;
  TCNT1 = 0;
  TIMSK1 = _BV(OCIE1A);
}

void loop() {
  static uint16_t sent = 0;
  noInterrupts();
  const uint16_t counter = ticks;
  interrupts();
  if (counter == sent) return;
  sent = counter;

  const int value = analogRead(SIGNAL_PIN);
  const bool lead_off = digitalRead(LEAD_OFF_PLUS_PIN) || digitalRead(LEAD_OFF_MINUS_PIN);
  Serial.print(counter);
  Serial.print(',');
  Serial.print(value);
  Serial.print(',');
  Serial.println(lead_off);
}
