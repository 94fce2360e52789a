-- An invented shop. Every name, number and company here is made up.

CREATE TABLE customer_information (
    customer_id   TEXT PRIMARY KEY,
    customer_name TEXT NOT NULL,
    contact_info  TEXT NOT NULL,
    region        TEXT NOT NULL,
    customer_type TEXT NOT NULL
);
INSERT INTO customer_information VALUES
    ('C001', '张三', '13800138000', '华东', 'vip'),
    ('C002', '李四', 'lisi@example.com', '华北', 'retail'),
    ('C003', '王伟', '13900139000', '华南', 'retail'),
    ('C004', '王伟', 'wangwei@example.com', '西南', 'business'),
    ('C005', '赵敏', '13700137000', '华东', 'business'),
    ('C006', 'Alice Chen', 'alice@example.com', '海外', 'vip'),
    ('C007', 'Bob Miller', 'bob@example.com', '海外', 'retail'),
    ('C008', '孙悦', 'sunyue@example.com', '华中', 'retail');

CREATE TABLE product_information (
    product_id   TEXT PRIMARY KEY,
    product_name TEXT NOT NULL,
    category     TEXT NOT NULL,
    unit_price   NUMERIC NOT NULL,
    stock_level  INTEGER NOT NULL
);
INSERT INTO product_information VALUES
    ('P001', '星河手机', '手机', 3999.00, 320),
    ('P002', '轻羽笔记本', '电脑', 6499.00, 140),
    ('P003', '静界耳机', '音频', 899.00, 560),
    ('P004', '律动手表', '穿戴', 1299.00, 230),
    ('P005', '云图平板', '电脑', 2599.00, 410),
    ('P006', '闪充充电器', '配件', 129.50, 1200),
    ('P007', '清视显示器', '电脑', 1799.00, 85),
    ('P008', '回声音箱', '音频', 349.90, 275);

CREATE TABLE orders (
    order_id    TEXT PRIMARY KEY,
    customer_id TEXT NOT NULL REFERENCES customer_information,
    product_id  TEXT NOT NULL REFERENCES product_information,
    quantity    INTEGER NOT NULL,
    amount      NUMERIC NOT NULL,
    status      TEXT NOT NULL,
    order_date  TEXT NOT NULL
);
INSERT INTO orders VALUES
    ('T10075', 'C002', 'P002', 1, 6499.00, 'delivered', '2026-09-14'),
    ('T10076', 'C005', 'P007', 6, 10794.00, 'delivered', '2026-09-28'),
    ('T10077', 'C001', 'P003', 1, 899.00, 'delivered', '2026-10-09'),
    ('T10078', 'C006', 'P004', 2, 2598.00, 'delivered', '2026-10-21'),
    ('T10079', 'C003', 'P008', 1, 349.90, 'delivered', '2026-11-02'),
    ('T10080', 'C001', 'P006', 3, 388.50, 'delivered', '2026-11-11'),
    ('T10081', 'C004', 'P005', 4, 10396.00, 'delivered', '2026-11-11'),
    ('T10082', 'C002', 'P003', 2, 1798.00, 'cancelled', '2026-11-25'),
    ('T10083', 'C007', 'P001', 1, 3999.00, 'delivered', '2026-12-01'),
    ('T10084', 'C006', 'P002', 1, 6499.00, 'shipped', '2026-12-12'),
    ('T10085', 'C002', 'P006', 2, 259.00, 'shipped', '2026-12-17'),
    ('T10086', 'C001', 'P001', 1, 3999.00, 'shipped', '2026-12-18'),
    ('T10087', 'C001', 'P004', 1, 1299.00, 'paid', '2026-12-21'),
    ('T10088', 'C005', 'P005', 2, 5198.00, 'unpaid', '2026-12-22');

CREATE TABLE shipments (
    order_id   TEXT PRIMARY KEY REFERENCES orders,
    carrier    TEXT NOT NULL,
    location   TEXT NOT NULL,
    updated_at TEXT NOT NULL
);
INSERT INTO shipments VALUES
    ('T10075', '飞鸿快递', '北京朝阳驿站', '2026-09-17 10:05'),
    ('T10076', '远通物流', '南京江宁仓', '2026-10-02 15:40'),
    ('T10077', '飞鸿快递', '上海浦东驿站', '2026-10-11 09:12'),
    ('T10078', '远通物流', 'Singapore hub', '2026-10-29 18:20'),
    ('T10079', '飞鸿快递', '广州天河驿站', '2026-11-05 11:47'),
    ('T10080', '飞鸿快递', '上海浦东驿站', '2026-11-15 14:30'),
    ('T10081', '远通物流', '成都高新仓', '2026-11-18 16:02'),
    ('T10083', '远通物流', 'Sydney hub', '2026-12-10 08:55'),
    ('T10084', '远通物流', '深圳口岸', '2026-12-19 21:10'),
    ('T10085', '飞鸿快递', '天津分拨中心', '2026-12-20 06:25'),
    ('T10086', '飞鸿快递', '杭州转运中心', '2026-12-21 08:30');

CREATE TABLE refunds (
    refund_id  INTEGER PRIMARY KEY,
    order_id   TEXT NOT NULL REFERENCES orders,
    amount     NUMERIC NOT NULL,
    reason     TEXT NOT NULL,
    status     TEXT NOT NULL DEFAULT 'requested',
    created_at TEXT NOT NULL DEFAULT CURRENT_TIMESTAMP
);
INSERT INTO refunds VALUES
    (1, 'T10082', 1798.00, '拍错了型号', 'refunded', '2026-11-26 03:20:00'),
    (2, 'T10079', 349.90, '有杂音', 'requested', '2026-11-08 07:45:00');

CREATE TABLE replies (
    reply_id INTEGER PRIMARY KEY,
    order_id TEXT NOT NULL REFERENCES orders,
    message  TEXT NOT NULL
);

CREATE TABLE coupons (
    coupon_id   TEXT PRIMARY KEY,
    customer_id TEXT NOT NULL REFERENCES customer_information,
    title       TEXT NOT NULL,
    amount      NUMERIC NOT NULL,
    min_spend   NUMERIC NOT NULL,
    used        INTEGER NOT NULL DEFAULT 0
);
INSERT INTO coupons VALUES
    ('Q201', 'C001', '会员专享券', 200, 2000, 0),
    ('Q202', 'C001', '配件券', 20, 100, 0),
    ('Q203', 'C001', '新人券', 30, 0, 1),
    ('Q204', 'C002', '年末回馈券', 100, 1000, 0),
    ('Q205', 'C005', '企业采购券', 500, 8000, 0),
    ('Q206', 'C006', 'Member reward', 150, 1500, 0);

CREATE TABLE sales_data (
    sales_id    INTEGER PRIMARY KEY,
    product_id  TEXT NOT NULL REFERENCES product_information,
    employee_id TEXT NOT NULL,
    customer_id TEXT NOT NULL REFERENCES customer_information,
    sale_date   TEXT NOT NULL,
    quantity    INTEGER NOT NULL,
    amount      NUMERIC NOT NULL,
    discount    NUMERIC NOT NULL
);
-- 240 sales over 2026, spread by arithmetic so that every copy has the same ones.
WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 240)
INSERT INTO sales_data
SELECT i, product_id, 'E0' || (1 + i * 7 % 5), 'C00' || (1 + (i * 5 + i / 8) % 8),
       date('2026-01-01', '+' || (i * 355 / 240) || ' days'), 1 + (i * 13 % 7 + i / 60) % 6,
       round((1 + (i * 13 % 7 + i / 60) % 6) * unit_price * (1 - i % 3 * 0.05), 2), i % 3 * 0.05
FROM n JOIN product_information ON product_id = 'P00' || (1 + (i * 3 + i / 11) % 8);

CREATE TABLE competitor_analysis (
    competitor_id   TEXT PRIMARY KEY,
    competitor_name TEXT NOT NULL,
    region          TEXT NOT NULL,
    market_share    NUMERIC NOT NULL  -- per cent
);
INSERT INTO competitor_analysis VALUES
    ('K01', '青岚数码', '华北', 18.2),
    ('K02', '远帆电子', '华东', 27.5),
    ('K03', '橙石科技', '华南', 21.4),
    ('K04', '北辰智造', '西南', 9.8),
    ('K05', '白鹭优品', '华中', 6.3);
