/* A GPU's sensors, through NVML. They are only read. What a card or its driver lacks is NaN. */
#ifndef HARNESS_DEVICE_SENSORS_H
#define HARNESS_DEVICE_SENSORS_H

enum { SENSOR_CLOCK, SENSOR_TEMPERATURE, SENSOR_POWER, SENSOR_COUNT };

typedef struct {
    double of[SENSOR_COUNT]; /* MHz, degrees Celsius, and watts over the last second */
    unsigned throttles;      /* bits, as NVML numbers them */
} gpu_state;

/* Returns the card's power limit in watts. */
double open_sensors(const char *uuid);

gpu_state read_gpu_state(void);

/* A counter that moves every 10 to 100 ms. */
double read_joules(void);

/* Processes that compute on the card; 0 where that is not known. */
int count_gpu_processes(void);

#endif
